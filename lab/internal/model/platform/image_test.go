package platform

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSatisfiedBy(t *testing.T) {
	for name, test := range map[string]struct {
		wanted, built Image
		satisfied     bool
	}{
		"the default by its name":       {Image{Slurm: "testing"}, Image{}, true},
		"the version that testing had":  {Image{Slurm: "26.05"}, Image{Slurm: "testing"}, true},
		"packages in another order":     {Image{Packages: []string{"vim", "gdb"}}, Image{Packages: []string{"gdb", "vim"}}, true},
		"the same folder of packages":   {Image{Debs: "/a"}, Image{Debs: "/a"}, true},
		"another version":               {Image{Slurm: "24.11"}, Image{}, false},
		"one more package":              {Image{Packages: []string{"gdb"}}, Image{}, false},
		"MPI":                           {Image{MPI: true}, Image{}, false},
		"another folder of packages":    {Image{Debs: "/b"}, Image{Debs: "/a"}, false},
		"own packages on another suite": {Image{Slurm: "26.05", Debs: "/a"}, Image{Slurm: "24.11", Debs: "/a"}, false},
		"a prebuilt image":              {Image{Prebuilt: "mine"}, Image{Prebuilt: "mine"}, false},
		"Debian's after a prebuilt one": {Image{}, Image{Prebuilt: "mine"}, false},
	} {
		assert.Equal(t, test.satisfied, test.wanted.SatisfiedBy(test.built, "26.05.5"), name)
	}
}
