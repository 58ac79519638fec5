package image

import (
	"context"
	"maps"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// LocalArgs are the arguments with which another builder, such as Compose, builds c on this machine:
// with its apt settings, and on the base that the lab made if the engine has one.
func LocalArgs(ctx context.Context, e *engine.Engine, c BuildContext) (map[string]string, error) {
	args := withHostSettings(ctx, c.Args)
	own := ownBase(args["SUITE"], args["MIRROR"])
	if _, err := e.InspectImage(ctx, own); err == nil {
		args["BASE"] = own
	} else if !engine.IsNotFound(err) {
		return nil, err
	}
	return args, nil
}

func withHostSettings(ctx context.Context, args map[string]string) map[string]string {
	args = maps.Clone(args)
	args["APT_SETTINGS"] = strings.TrimSpace(args["APT_SETTINGS"] + " " + strings.Join(hostSettings(ctx), " "))
	return args
}
