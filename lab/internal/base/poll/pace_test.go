package poll

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestStoppingEndsAndAwaitsTheCallUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finished := 0
		stop := Meanwhile(t.Context(), time.Second, func(ctx context.Context) {
			<-ctx.Done()
			time.Sleep(time.Second)
			finished++
		})
		time.Sleep(time.Minute)
		stop()
		assert.Equal(t, 1, finished)
	})
}
