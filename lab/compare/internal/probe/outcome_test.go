package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoTimeLimitIsTheSameFromEitherScheduler(t *testing.T) {
	for shown, want := range map[string]string{"UNLIMITED": "UNLIMITED", "365-00:00:00": "UNLIMITED", "1365-00:00:00": "1365-00:00:00"} {
		assert.Equal(t, want, entries{{"State": "CONFIGURING", "TimeLimit": shown}}.outcome().TimeLimit)
	}
}
