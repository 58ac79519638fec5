package labtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPanicIsAFailureAtItsLine(t *testing.T) {
	_, failed := (&judge{TB: t}).failure(nil)
	assert.False(t, failed)
	defer func() {
		failure, failed := (&judge{TB: t}).failure(nil)
		assert.NotNil(t, recover())
		assert.True(t, failed)
		assert.Regexp(t, `failure_test.go:\d+: panic\("planted"\)`, failure.Check)
	}()
	panic("planted")
}
