package poll

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWaitersShareFreshQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queries atomic.Int64
		shared := Shared[time.Time]{Query: func(context.Context) (time.Time, error) {
			queries.Add(1)
			began := time.Now()
			time.Sleep(10 * time.Millisecond)
			return began, nil
		}}
		var all sync.WaitGroup
		for i := range 1000 {
			all.Go(func() {
				time.Sleep(time.Duration(i) * time.Millisecond)
				asked := time.Now()
				began, err := shared.Get(t.Context())
				assert.NoError(t, err)
				assert.False(t, began.Before(asked), "the answer is older than the question")
			})
		}
		all.Wait()
		time.Sleep(time.Second) // lets the poller's last rest end
		assert.LessOrEqual(t, queries.Load(), int64(time.Second/Interval)+2)
	})
}

func TestAQueryEndsWithItsLastWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hung atomic.Bool
		shared := Shared[string]{Query: func(ctx context.Context) (string, error) {
			if !hung.Swap(true) {
				<-ctx.Done()
			}
			return "answer", ctx.Err()
		}}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := shared.Get(impatient)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		answer, err := shared.Get(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "answer", answer)
		time.Sleep(time.Second) // lets the poller's last rest end
	})
}
