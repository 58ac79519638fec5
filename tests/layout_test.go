package tests

import (
	"flag"
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab"
)

// layout is the switch that runs the same tests with a container for each host, with packed nodes, or in compact labs.
var layout string

func init() {
	flag.Func("layout", "separate, packed or compact: how every lab is laid out", func(value string) error {
		if layout = value; layout != "" && layout != "separate" && !sharesContainers() {
			return fmt.Errorf("%q is not separate, packed or compact", value)
		}
		return nil
	})
}

func sharesContainers() bool { return layout == "packed" || layout == "compact" }

// oneNodeYAML is the smallest lab under that switch, for the command line.
func oneNodeYAML() string {
	if layout == "packed" {
		return "{accounting: false, nodes: [{count: 1, per_container: 3}]}"
	}
	return fmt.Sprintf("{accounting: false, nodes: [{count: 1}], compact: %t}", layout == "compact")
}

// compact is for a test whose subject is not the layout: one container is the cheapest. The switch overrides it.
func compact(cfg lab.Config) lab.Config {
	cfg.Compact = cfg.Compact || layout == ""
	return laidOut(cfg)
}

// compactYAML does the same to the lines of a lab.yaml.
func compactYAML(lines string) string {
	return fmt.Sprintf("compact: %t\n%s", compact(lab.Config{}).Compact, lines)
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
