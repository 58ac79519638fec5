package engine

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

func TestAnEngineThatCannotIsolateRefusesByName(t *testing.T) {
	for want, info := range map[string]platform.Engine{
		"Podman 5.8.1 as root": {Podman: true, Version: "5.8.1"},
		"Docker 19.03.15":      {Version: "19.03.15"},
	} {
		// It has no client, so the refusal comes before any request.
		err := (&Engine{Info: info}).createNetwork(t.Context(), "n", nil, netip.Prefix{}, true)
		assert.ErrorContains(t, err, "isolated: "+want)
	}
	for _, info := range []platform.Engine{{Version: "20.10.24+dfsg1"}, {Version: "28.5.0", Rootless: true}, {Version: "5.8.1", Podman: true, Rootless: true}} {
		assert.NoError(t, info.CheckIsolation(), info)
	}
}
