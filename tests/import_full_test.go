//go:build full

package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// siteWith is a folder whose slurm.conf has these lines.
func siteWith(t *testing.T, lines string) string {
	site := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(site, "slurm.conf"), []byte("ClusterName=demo\nSelectType=select/cons_tres\n"+lines), 0o600))
	return site
}

func TestAFullImportRunsAJobOnEveryNode(t *testing.T) {
	t.Parallel()
	c, ctx := importedLab(t, siteWith(t, `GresTypes=gpu
EnforcePartLimits=ALL
NodeName=r[1-2]n[01-05] CPUs=2
NodeName=gpu[1-2] CPUs=8 Gres=gpu:a100:2
NodeName=spare
PartitionName=wide Nodes=r[1-2]n[01-05],gpu[1-2] MinNodes=12 AllowGroups=club Default=YES
`), "--full")

	job := submit(t, ctx, c, "srun hostname", "--nodes=12")
	assert.ElementsMatch(t, strings.Fields("r1n01 r1n02 r1n03 r1n04 r1n05 r2n01 r2n02 r2n03 r2n04 r2n05 gpu1 gpu2"), strings.Fields(outputOf(t, ctx, job)))
	assert.Contains(t, nodeNames(t, ctx, c), "spare")
	_, err := c.As("bob").Login().Run(ctx, "sbatch", "--test-only", "--nodes=12", "--wrap=true")
	assert.ErrorContains(t, err, "group not permitted")
}

// --keep spares the test the 1,000 nodes that would otherwise be up.
func TestAFullImportStartsTheRestOnDemand(t *testing.T) {
	t.Parallel()
	c, ctx := importedLab(t, siteWith(t, "NodeName=w[0001-2500] CPUs=2\nPartitionName=work Nodes=ALL Default=YES\n"), "--full", "--keep=1")

	assert.ElementsMatch(t, []string{"idle=1", "idle~=2499"}, strings.Fields(run(t, ctx, c.Login(), "sinfo", "-h", "-p", "work", "-o", "%t=%D")))
	run(t, ctx, c.Login(), "sbatch", "--test-only", "--nodes=2500", "--wrap=true")
	job := submit(t, ctx, c, "srun hostname", "--nodelist=w[0001-0002,2500]")
	assert.ElementsMatch(t, []string{"w0001", "w0002", "w2500"}, strings.Fields(outputOf(t, ctx, job)))
}
