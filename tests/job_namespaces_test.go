//go:build full

package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestAJobGetsItsOwnUserAndProcessNamespaces(t *testing.T) {
	t.Parallel()
	const namespaces = "defaults: {auto_base_path: true, base_path: /var/spool/jobs, clone_ns_flags: [CLONE_NEWPID, CLONE_NEWUSER]}\n"
	c, ctx := newLab(t, lab.Config{
		Conf:  lab.Conf{Slurm: lab.Settings{"NamespaceType": {"namespace/linux"}, "PrologFlags": {"Contain"}}},
		Files: map[string]lab.File{"namespace.yaml": {Content: []byte(namespaces)}},
	}, labtest.Slurm(25, 11), labtest.RootEngine())
	out, err := c.Srun(ctx, "ps", "-e", "-o", "comm=")
	require.NoError(t, err)
	assert.Contains(t, out, "ps")
	assert.NotContains(t, out, "munged")
}
