package scripttest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUntimedWorkMovesTheLimitByItsLength(t *testing.T) {
	limit := newTimeLimit(t.Context(), time.Hour)
	defer limit.release()
	before, _ := limit.ctx.Deadline()
	var took time.Duration
	require.NoError(t, limit.untimed(func(ctx context.Context) error {
		began := time.Now()
		_, timed := ctx.Deadline()
		assert.False(t, timed)
		took = time.Since(began)
		return ctx.Err()
	}))
	after, _ := limit.ctx.Deadline()
	assert.NoError(t, limit.ctx.Err())
	assert.Greater(t, after.Sub(before), took)
}

func TestUntimedWorkGivesNoTimeBack(t *testing.T) {
	limit := newTimeLimit(t.Context(), 0)
	defer limit.release()
	require.NoError(t, limit.untimed(func(context.Context) error { return nil }))
	assert.ErrorContains(t, context.Cause(limit.ctx), "see --timeout")
}
