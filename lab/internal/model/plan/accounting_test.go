package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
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

func TestALabsOwnLimitsHoldFromItsStart(t *testing.T) {
	const gpus = "|gres/gpu,gres/gpu:a100"
	const limited = "Account - geo:MaxWall=60"
	with := func(settings config.Settings) config.Conf { return config.Conf{Slurm: settings} }
	for name, each := range map[string]struct {
		cfg  config.Config
		want string
	}{
		"no limit":              {config.Config{Accounts: "Cluster - lab:QOS=normal\nAccount - geo:Fairshare=3:QOS=normal:MaxJobs=-1"}, gpus},
		"a limit":               {config.Config{Accounts: limited}, "associations,limits" + gpus},
		"a QOS list":            {config.Config{Accounts: "QOS - high\nAccount - geo:QOS=high"}, "associations,qos" + gpus},
		"a QOS that nobody has": {config.Config{Accounts: "QOS - high\nCluster - lab:QOS=normal"}, "associations,qos" + gpus},
		"a partition":           {config.Config{Partitions: []config.PartitionConfig{{Name: "main", Conf: config.Settings{"DenyAccounts": {"a"}}}}}, "associations" + gpus},
		"a licence":             {config.Config{Accounts: "Account - geo:GrpTRES=license/x=1", Conf: with(config.Settings{"AccountingStorageTRES": nil})}, "associations,limits|license/x"},
		"removed":               {config.Config{Accounts: limited, Conf: with(config.Settings{"AccountingStorageEnforce": nil})}, gpus},
		"included": {config.Config{
			Accounts: limited, Conf: with(config.Settings{"Include": {"more.conf"}}), Files: map[string]config.File{"more.conf": {Content: []byte("AccountingStorageEnforce=safe\n")}},
		}, gpus},
	} {
		settings := accountedLab(t, each.cfg).SlurmSettings()
		assert.Equal(t, each.want, settings.Get("AccountingStorageEnforce")+"|"+settings.Get("AccountingStorageTRES"), name)
	}
}
