package image

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSatisfiedBy(t *testing.T) {
	for name, test := range map[string]struct {
		wanted, built Spec
		satisfied     bool
	}{
		"the default by its name":       {Spec{Slurm: "testing"}, Spec{}, true},
		"the version that testing had":  {Spec{Slurm: "26.05"}, Spec{Slurm: "testing"}, true},
		"packages in another order":     {Spec{Packages: []string{"vim", "gdb"}}, Spec{Packages: []string{"gdb", "vim"}}, true},
		"the same folder of packages":   {Spec{Debs: "/a"}, Spec{Debs: "/a"}, true},
		"another version":               {Spec{Slurm: "24.11"}, Spec{}, false},
		"one more package":              {Spec{Packages: []string{"gdb"}}, Spec{}, false},
		"MPI":                           {Spec{MPI: true}, Spec{}, false},
		"another folder of packages":    {Spec{Debs: "/b"}, Spec{Debs: "/a"}, false},
		"own packages on another suite": {Spec{Slurm: "26.05", Debs: "/a"}, Spec{Slurm: "24.11", Debs: "/a"}, false},
		"a prebuilt image":              {Spec{Prebuilt: "mine"}, Spec{Prebuilt: "mine"}, false},
		"Debian's after a prebuilt one": {Spec{}, Spec{Prebuilt: "mine"}, false},
	} {
		assert.Equal(t, test.satisfied, test.wanted.SatisfiedBy(test.built, Image{SlurmVersion: "26.05.5"}), name)
	}
}
