package inject

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd"
)

// Hook is [Injector.Around] for host commands.
func (in *Injector) Hook(ctx context.Context, call *hostcmd.Call, run func() hostcmd.Result) {
	in.Around(ctx, call.Argv, func(env ...string) int {
		call.Env = append(call.Env, env...)
		return run().Code
	})
}
