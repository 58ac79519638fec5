package site

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

func TestWhatAnImportRemovesGetsNoWarning(t *testing.T) {
	for _, more := range []string{"", "AccountingStorageType=accounting_storage/slurmdbd\nSelectType=select/linear\nNodeName=g Gres=gpu:1\n"} {
		result, err := Import(files{"slurm.conf": more + oneNode}.write(t), Options{Slurm: "26.05"})
		require.NoError(t, err)
		out := t.TempDir()
		require.NoError(t, result.Write(out))
		cfg, err := config.Load(filepath.Join(out, "lab.yaml"))
		require.NoError(t, err)
		cfg, err = cfg.Resolve()
		require.NoError(t, err)
		assert.Empty(t, plan.New(cfg, plan.Choices{TimeScale: 1}).SettingWarnings())
	}
}
