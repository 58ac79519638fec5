//go:build full

package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// databaseLab is the smallest lab that starts from that dump.
func databaseLab(t *testing.T, text string) lab.Config {
	path := filepath.Join(t.TempDir(), "site.sql")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return lab.Config{Compact: true, Database: path, Nodes: []lab.NodeGroup{{Count: 1}}}
}

func TestADatabaseThatCannotBeLoadedFailsTheStart(t *testing.T) {
	t.Parallel()
	afterImage(t)
	data, err := os.ReadFile("../lab/internal/slurm/sqldump/testdata/24.11.sql")
	require.NoError(t, err)
	recorded := string(data)
	compact := regexp.MustCompile(`(?m)^(--|.*@OLD_).*\n`).ReplaceAllString(recorded, "")
	for _, test := range []struct{ cause, text string }{
		{"at line " + strconv.Itoa(strings.Count(recorded, "\n")+1), recorded + "system touch /shared/ran;\n"},
		{"from a newer Slurm", recorded + "UPDATE convert_version_table SET version = 999;\n"},
		{"from a newer Slurm", recorded + "UPDATE cluster_table SET rpc_version = 99 << 8;\n"},
		{"cut short: it lacks the user bob", compact + "DELETE FROM user_table WHERE name = 'bob';\n"},
	} {
		_, err := lab.Start(limited(t), databaseLab(t, test.text))
		assert.ErrorContains(t, err, test.cause)
	}
}

func TestADumpWithReplicationAndRoutinesLoads(t *testing.T) {
	t.Parallel()
	recorded, err := os.ReadFile("../lab/internal/slurm/sqldump/testdata/24.11.sql")
	require.NoError(t, err)
	cfg := databaseLab(t, strings.ReplaceAll(string(recorded)+`SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5,
4e11fa47-71ca-11e1-9e33-c80aa9429562:1-9';
DELIMITER ;;
CREATE DEFINER=`+"``"+` PROCEDURE p() BEGIN SELECT 1; END ;;
DELIMITER ;
`, "\n", "\r\n"))
	cfg.Conf.Slurm = lab.Settings{"ClusterName": {"Aurora"}}
	c, ctx := newLab(t, cfg, labtest.Slurm(24, 11))
	assert.Equal(t, "aurora", run(t, ctx, c.Login(), "srun", "printenv", "SLURM_CLUSTER_NAME"))
}
