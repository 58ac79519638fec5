package volume

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// ClockFile holds the seconds by which the lab's time is ahead, once its clock has moved.
const ClockFile = plan.DataDir + "/clock/offset"

const clockScript = plan.ScriptDir + "/clock"

// LockClock keeps every other process of this user from moving the clock. Whoever needs both takes this before [Volume.Lock].
func (s *Volume) LockClock(ctx context.Context) (unlock func(), err error) {
	return local.Lock(ctx, "clock-"+s.id)
}

// Now is the lab's time.
func (s *Volume) Now(ctx context.Context) (time.Time, error) {
	microseconds, err := number(s.script(ctx, nil, "now"))
	return time.UnixMicro(microseconds).UTC(), err
}

// Jump moves the clock by whole seconds, and returns the time just after.
func (s *Volume) Jump(ctx context.Context, length time.Duration) (time.Time, error) {
	seconds, err := number(s.hosts.Query(ctx, nil, clockScript, "jump", strconv.FormatInt(int64(length/time.Second), 10)))
	return time.Unix(seconds, 0).UTC(), err
}

// ClockLook runs "clock look" in the container that has the controller's files.
func (s *Volume) ClockLook(ctx context.Context, container, stateFolder string) ([]byte, error) {
	return s.hosts.RootOn(ctx, container, clockScript, "look", stateFolder)
}

// ClockJobs runs "clock jobs" in a container, where it sees the processes of all its hosts.
func (s *Volume) ClockJobs(ctx context.Context, container string) ([]byte, error) {
	return s.hosts.RootOn(ctx, container, clockScript, "jobs")
}

func number(out []byte, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
}
