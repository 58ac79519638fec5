package tests

import (
	"flag"
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab"
)

// layout is the switch that runs the same tests against packed nodes, or a compact lab.
var layout string

func init() {
	flag.Func("layout", "packed or compact: how every lab is laid out", func(value string) error {
		if layout = value; layout != "packed" && layout != "compact" {
			return fmt.Errorf("%q is neither packed nor compact", value)
		}
		return nil
	})
}

// oneNodeYAML is the smallest lab under that switch, for the command line.
func oneNodeYAML() string {
	return map[string]string{
		"":        "{accounting: false, nodes: [{count: 1}]}",
		"packed":  "{accounting: false, nodes: [{count: 1, per_container: 3}]}",
		"compact": "{accounting: false, nodes: [{count: 1}], compact: true}",
	}[layout]
}

// laidOut is cfg under that switch, unless it has a layout of its own.
func laidOut(cfg lab.Config) lab.Config {
	if cfg.Compact || slices.ContainsFunc(cfg.Nodes, func(g lab.NodeGroup) bool { return g.PerContainer > 0 }) {
		return cfg
	}
	switch layout {
	case "compact":
		cfg.Compact = true
	case "packed":
		if cfg.Nodes = slices.Clone(cfg.Nodes); len(cfg.Nodes) == 0 {
			cfg.Nodes = []lab.NodeGroup{{Count: 2}}
		}
		for i := range cfg.Nodes {
			cfg.Nodes[i].PerContainer = 3
		}
	}
	return cfg
}
