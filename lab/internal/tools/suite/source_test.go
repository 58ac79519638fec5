package suite

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checkout(t *testing.T) string {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, fstest.MapFS{
		"testsuite/python/lib/atf.py":           {},
		"testsuite/python/tests/__init__.py":    {},
		"testsuite/python/tests/test_105_1.c":   {},
		"testsuite/python/tests/test_105_1.py":  {Data: []byte("# pytestmark = pytest.mark.slow\n")},
		"testsuite/python/tests/test_105_2.py":  {Data: []byte("import pytest\r\npytestmark = [pytest.mark.slow]\r\n")},
		"testsuite/python/tests/test_105_10.py": {Data: []byte("@pytest.mark.slow\ndef test_one(): ...\n")},
	}))
	return folder
}

func TestOpenFindsTheSuiteFromAnyFolderAboveIt(t *testing.T) {
	folder := checkout(t)
	for _, below := range []string{"", "testsuite", "testsuite/python/"} {
		source, err := Open(filepath.Join(folder, below))
		require.NoError(t, err)
		assert.Equal(t, []Module{{"test_105_1", false}, {"test_105_2", true}, {"test_105_10", false}}, source.Modules)
	}
	_, err := Open(t.TempDir())
	require.ErrorContains(t, err, "holds no test suite of Slurm")
	_, err = Open(filepath.Join(folder, "missing"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestChoose(t *testing.T) {
	source, err := Open(checkout(t))
	require.NoError(t, err)
	first, slow, last := source.Modules[0], source.Modules[1], source.Modules[2]
	for _, each := range []struct {
		names []string
		slow  bool
		want  []Module
	}{
		{nil, false, []Module{first, last}},
		{nil, true, source.Modules},
		{[]string{"tests/test_105_2.py", "test_105_2", "test_105_1.py"}, false, []Module{first, slow}},
	} {
		chosen, err := source.Choose(each.names, each.slow)
		require.NoError(t, err)
		assert.Equal(t, each.want, chosen)
	}
	_, err = source.Choose([]string{"test_105_1", "test_105"}, false)
	assert.ErrorContains(t, err, `has no module "test_105"`)
}
