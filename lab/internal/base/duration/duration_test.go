package duration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDurationsAreReadAsPeopleAndSlurmWriteThem(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "7d": 7 * day, "1w": 7 * day, "1d12h": 36 * time.Hour, "1.5h": 90 * time.Minute, " +2s\n": 2 * time.Second,
		"1-12:00:00": 36 * time.Hour, "1-12": 36 * time.Hour, "1-0:30": day + 30*time.Minute, "2:00:00": 2 * time.Hour, "5:30": 330 * time.Second,
		"366d": Longest,
	} {
		length, err := Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, length, text)
		again, err := Parse(Format(length))
		require.NoError(t, err, text)
		assert.Equal(t, want, again, "formatted: %s", text)
	}
}

func TestBadDurationsNameTheirCause(t *testing.T) {
	for text, cause := range map[string]string{
		"90": "no unit", "-1h": "backwards", "367d": "at most 366d", "99999999999999999999999d": "at most 366d",
		"": "not a duration", "7 days": "not a duration", "1y": "not a duration", "1:2:3:4": "not a duration",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, cause, text)
	}
}
