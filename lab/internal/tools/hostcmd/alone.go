package hostcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"os"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/tools/hostcmd/shim"
)

// A shim gets this far only if it has found no server.
func init() {
	if encoded, argv, isShim := shim.Arguments(); isShim {
		shim.Fail(argv[0], runAlone(context.Background(), encoded, argv))
	}
}

// runAlone serves one call in the shim's own process. It returns only if it cannot.
func runAlone(ctx context.Context, encoded []byte, argv []string) error {
	var a address
	if err := json.Unmarshal(encoded, &a); err != nil {
		return err
	}
	environment := os.Environ() // before the engine's variables change
	if err := engine.Choose(a.Engine, a.TLS); err != nil {
		return err
	}
	c, err := lab.Attach(ctx, a.Lab)
	if err != nil {
		return err
	}
	// The lab may have been made again since the command was written.
	cfg := c.Config()
	a.Shared = cfg.HostFolders
	ours, theirs := net.Pipe()
	go newRelay(c, cmp.Or(a.User, CallerIn(ctx, cfg)), nil).serve(ctx, theirs)
	return a.Run(ours, argv, environment)
}
