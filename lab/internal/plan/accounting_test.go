package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/config"
)

func accountedLab(t *testing.T, cfg config.Config) *Lab {
	t.Helper()
	cfg.Nodes = []config.NodeGroup{{Name: "gpu", Count: 1, GPUs: config.GPUs{"A100": 1}}}
	resolved, err := cfg.Resolve()
	require.NoError(t, err)
	return New(resolved, Choices{Image: Image{SlurmVersion: "26.05.1"}, TimeScale: 1})
}

func TestAccountedKeysYieldToTheUser(t *testing.T) {
	with := func(settings config.Settings) config.Config { return config.Config{Conf: config.Conf{Slurm: settings}} }
	for want, cfg := range map[string]config.Config{
		"associations|gres/gpu,gres/gpu:a100":           {},
		"associations|gres/gpu,gres/gpu:a100,license/x": with(config.Settings{"AccountingStorageTRES+": {"license/x"}}),
		"safe|": with(config.Settings{"accountingstoragetres": nil, "AccountingStorageEnforce": {"safe"}}),
		"|":     with(config.Settings{"AccountingStorageType": nil}),
	} {
		p := accountedLab(t, cfg)
		p.Accounted.Enforced = accounts.Enforcement{Associations: true}
		assert.Equal(t, want, p.SlurmSettings().Get("AccountingStorageEnforce")+"|"+p.SlurmSettings().Get("AccountingStorageTRES"))
		assert.Empty(t, p.UntrackedGPUs())
	}
}

func TestStoredLabKeepsItsSlurmConf(t *testing.T) {
	p := accountedLab(t, config.Config{})
	p.Accounted = Accounted{} // as an earlier slurmlab stored it
	assert.NotContains(t, p.slurmConf(), "AccountingStorageTRES")
	assert.Equal(t, []string{"gres/gpu", "gres/gpu:a100"}, p.UntrackedGPUs())
}

func TestAccountRules(t *testing.T) {
	p := accountedLab(t, config.Config{Partitions: []config.PartitionConfig{{Name: "main", Conf: config.Settings{"allowaccounts": {"a", "b"}}}}})
	assert.Equal(t, []string{"the partition main has AllowAccounts=a,b"}, p.AccountRules())
}

func TestUsersFitInArguments(t *testing.T) {
	users := make([]string, 5000)
	for i := range users {
		users[i] = fmt.Sprintf("u%031d", i)
	}
	script := string(accountedLab(t, config.Config{Users: users}).accountsFiles()["accounts"].Content)
	assert.Equal(t, len(users), strings.Count(script, "u0000"))
	for word := range strings.FieldsSeq(script) {
		require.Less(t, len(word), 128<<10)
	}
}
