//go:build full && linux

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// makeVenv makes one on the system's Python, with a module of its own and one that lies in source.
func makeVenv(t *testing.T, folder, source string, options ...string) {
	t.Helper()
	succeed(t, exec.Command("/usr/bin/python3", append([]string{"-m", "venv", "--without-pip", folder}, options...)...))
	packages := succeed(t, exec.Command(folder+"/bin/python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"))
	for name, text := range map[string]string{
		packages + "/in_venv.py": "", packages + "/editable.pth": source, source + "/editable.py": "",
		folder + "/bin/tool": "#!" + folder + "/bin/python\nimport in_venv; print('ran')",
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o700))
	}
}

func TestRunBringsPython(t *testing.T) {
	t.Parallel()
	testdata, err := filepath.Abs("testdata")
	require.NoError(t, err)
	work, active, source := realTempDir(t), realTempDir(t), realTempDir(t)
	makeVenv(t, active, source)
	makeVenv(t, work+"/.my venv", source, "--copies", "--system-site-packages")
	// As uv makes one: its interpreter behind a link for the minor version, and its packages as links into a cache.
	store, home := realTempDir(t), realTempDir(t)
	succeed(t, exec.Command("/bin/sh", "-ec", `
		version=$(basename "$(realpath /usr/bin/python3)") && cd "$1" && mkdir -p patch/bin patch/lib cache/x/in_cache-1.dist-info
		cp "/usr/bin/$version" patch/bin/ && cp -R "/usr/lib/$version" patch/lib/ && ln -s patch minor
		"minor/bin/$version" -m venv --without-pip "$2" && touch cache/x/in_cache.py cache/x/in_cache-1.dist-info/METADATA
		cp -Rs "$1"/cache/x/* "$2/lib/$version/site-packages"
		mkdir -p "$3/.local/lib/$version/site-packages" "$3/extra" && touch "$3/.local/lib/$version/site-packages/in_home.py" "$3/extra/on_path.py"`,
		"sh", store, work+"/uv", home))
	// As conda makes one with allow_softlinks. And a module that brings a library with the name of one of the system's.
	succeed(t, exec.Command("/bin/sh", "-ec", `
		cd "$1"/patch && module=$(echo lib/python*)/in_conda.py && mkdir conda-meta "$2/p-1" && touch "$2/p-1/in_conda.py" && ln -s "$2/p-1/in_conda.py" "$module"
		echo "{\"extracted_package_dir\": \"$2/p-1\", \"files\": [\"$module\"]}" >conda-meta/p-1.json
		cd "$3" && echo 'int own(void) { return 42; }' | cc -shared -fPIC -xc - -o libgcc_s.so.1
		echo 'int own(void); int ask(void) { return own(); }' | cc -shared -fPIC -nostdlib -xc - -L. -l:libgcc_s.so.1 -Wl,--enable-new-dtags,-rpath,'$ORIGIN' -o module.so`,
		"sh", store, realTempDir(t), active))
	// One whose interpreter is gone, and one that works here but not in a lab.
	for name, target := range map[string]string{"stale": "/no/such/python", "foreign": "/usr/bin/python3"} {
		require.NoError(t, os.MkdirAll(filepath.Join(work, name, "conda-meta"), 0o700))
		require.NoError(t, os.MkdirAll(filepath.Join(work, name, "bin"), 0o700))
		require.NoError(t, os.Symlink(target, filepath.Join(work, name, "bin/python")))
	}

	cmd := slurmlabCommand(t, limited(t), "run", "-f", labYAML(t, oneNodeYAML()), testdata+"/python-run.sh")
	cmd.Dir = work
	cmd.Env = append(os.Environ(), "PYTHONUSERBASE="+home+"/.local", "PYTHONPATH="+home+"/extra", "VIRTUAL_ENV="+active, "PATH="+active+"/bin:"+os.Getenv("PATH"))
	job, err := os.ReadFile(testdata + "/python-job.py")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(work+"/job.py", job, 0o600))
	result := finish(t, cmd)

	assert.Zero(t, result.code)
	assert.Equal(t, "python: same\n.my venv/bin/python: same\nsystem modules: same\nuv and conda: ran\nown library: 42\nscript: ran\nclient: node1\nwritable: []\nthe lab's own: no python\n", result.stdout, result.stderr)
	assert.Regexp(t, `/stale will not work in jobs on node1: its python fails on this machine too.*\nMake the environment anew`, result.stderr)
	assert.Regexp(t, `(?s)/foreign will not work in jobs on node1: its python exited with code 12.*packages: \[python3-pip\]`, result.stderr)
	assert.Equal(t, 2, strings.Count(result.stderr, "slurmlab: the Python"), result.stderr)
}
