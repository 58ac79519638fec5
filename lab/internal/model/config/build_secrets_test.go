package config

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// project writes files. A text that begins with "->" makes a link.
func project(t *testing.T, files map[string]string) string {
	t.Helper()
	top := t.TempDir()
	for name, text := range files {
		name = filepath.Join(top, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, isLink := strings.CutPrefix(text, "->"); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		}
	}
	return top
}

// copied lists what a build takes from a folder, but for lab.yaml.
func copied(t *testing.T, folder, command string, listed ...string) (string, error) {
	t.Helper()
	text, err := json.Marshal(map[string][]string{"build": {command}, "build_files": listed})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "lab.yaml"), text, 0o600))
	c, err := Load(filepath.Join(folder, "lab.yaml"))
	delete(c.BuildFiles, "lab.yaml")
	return strings.Join(slices.Sorted(maps.Keys(c.BuildFiles)), " "), err
}

func TestBuildReadsCommandsAsAShellDoes(t *testing.T) {
	folder := project(t, map[string]string{"password": "", "a.c": "", "src/b.c": "", "test/c": ""})
	const all = "a.c password src/b.c test/c"
	for want, commands := range map[string][]string{
		"": {
			`echo '* soft memlock unlimited' >>/etc/security/limits.conf`, `grep "*" /etc/x`, `grep \* /etc/x`, `find /usr -name '*.c'`,
			"cat >/etc/x <<E\n* soft . password\nE", `cat <<<password`, `true # password *`, `sleep $((2 * 3))`, `case $x in *) true;; esac`,
			`echo password *`, `date >password`, `test -d /x`, `sed 's/ password / * /' /etc/x`, `[[ $x == * ]]`,
			`cd /tmp && cp * /x`, `git clone u x && cd x && pip install .`, `cd "$(mktemp -d)"; pip install .`, `cd; cat *`,
			`cat $UNSET* "./$UNSET" $(true)*`, `cut -d . -f1 /x`, `jq . /x`, `cp /etc/hosts .`, `install /etc/hosts .`, `tar xf /x.tar -C .`,
			`tar -C /usr -cf /x.tar .`, `pip install --target . six`, `chmod -R a+r /opt/build`, `export PYTHONPATH=.`, `sh -c "echo '*'"`,
		},
		"a.c": {
			`gcc *.c`, `gcc "a".c`, `gcc {a,z}.c`, `f=a; gcc $f.c`, `for f in *.c; do gcc $f; done`, `echo "$(cat a.c)"`, `./a.c`,
			`(cd /tmp); gcc a.c`, `cd /tmp; cd -; gcc a.c`, `pushd /tmp; popd; gcc a.c`, `cd /tmp; gcc /opt/build/a.c`, `sudo bash -ec 'gcc a.c'`,
			"cat <<E\n$(<a.c)\nE", `gcc -Wl,--script=a.c`, `[[ -f a.c ]]`,
		},
		"src/b.c": {`cd src && make`, `cd src; pip install .`, `gcc src/*.c`, `make CFLAGS="-O2 -Isrc"`, `CFLAGS=-Isrc make`},
		all: {
			`pip install .`, `python3 -m pip install -e .[dev]`, `pip install "$PWD"`, `pip install $(pwd)`, `cp -r . /opt/x`, `cp * /opt/x`,
			`mkdir b && cd b && cmake ..`, `make -C .`, `gcc -I. /x.c`, `tar cf /x.tar .`,
		},
	} {
		for _, command := range commands {
			got, err := copied(t, folder, command)
			require.NoError(t, err, command)
			assert.Equal(t, want, got, command)
		}
	}
	_, err := copied(t, folder, `echo 'open`)
	assert.ErrorContains(t, err, "build[0]: bash cannot read the command: 1:6")
}

func TestBuildLeavesOutWhatIsIgnored(t *testing.T) {
	folder := filepath.Join(project(t, map[string]string{
		"outside": "", ".gitignore": "*.py",
		"repo/.git/info/exclude": "mine", "repo/.gitignore": "\ufeff*.key\r\n/app/top\r\ndist/\r\n", "repo/.dockerignore": "app/big\n", "repo/LICENSE": "",
		"repo/app/.dockerignore": "**/*.log\n!keep.log\n**/.*ignore\n", "repo/app/src/.gitignore": "local\n!public.key\n",
		"repo/app/a.py": "", "repo/app/.env": "", "repo/app/mine": "", "repo/app/a.key": "", "repo/app/top": "", "repo/app/big/x": "",
		"repo/app/a.log": "", "repo/app/keep.log": "", "repo/app/dist/a.whl": "", "repo/app/dist/b.key": "",
		"repo/app/src/top": "", "repo/app/src/local": "", "repo/app/src/public.key": "", "repo/app/src/.env.prod": "",
		"repo/app/LICENSE": "->../LICENSE", "repo/app/out": "->../../outside", "repo/app/alias": "->a.key",
		"repo/app/id_rsa": "", "repo/app/src/id_ed25519": "", "repo/app/.git-credentials": "", "repo/app/.pgpass": "", "repo/app/.npmrc": "",
		"config/git/ignore": "*.private", "repo/app/notes.private": "",
	}), "repo/app")
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(folder, "../../config"))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	const all = "LICENSE a.py keep.log src/public.key src/top"
	for command, want := range map[string]string{
		"pip install .": all, "cp -r * /x": all, "cp -r src /x": "src/public.key src/top", "cat a.*": "a.py", "cat */*": "src/public.key src/top",
		"make dist big": "", "cp a.py .env": "a.py", "curl -o a.key u | tee .env": "", "rsync -a --exclude .env --exclude=a.key . /x": all,
		"find /x ! -name a.key": "", "unzip -o a.py": "a.py", "cp -t /x a.key": "a.key",
		// What is spelled out is meant.
		"cat a.key .env out": ".env a.key out", "pip install dist/*": "dist/a.whl", "cp -r dist/ ./big /x": "big/x dist/a.whl",
	} {
		got, err := copied(t, folder, command)
		require.NoError(t, err, command)
		assert.Equal(t, want, got, command)
	}
	for listed, want := range map[string]string{".": all, "*": all, "dist": "dist/a.whl", "a.key": "a.key"} {
		got, err := copied(t, folder, "make", listed)
		require.NoError(t, err, listed)
		assert.Equal(t, want, got, listed)
	}
	_, err := copied(t, folder, "make", "*.key")
	assert.ErrorContains(t, err, "build_files[0]: all that it names is left out")
}

func TestBuildIgnoresWhatGitDoes(t *testing.T) {
	files := map[string]string{}
	for _, name := range strings.Fields("key a.c .h.c #x !y src/key src/a.c src/.h.c src/src/key src/x/y/key src/x/key/z doc/a1 doc/ab") {
		files[name] = ""
	}
	folder := project(t, files)
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", folder, "-c", "core.excludesFile=/dev/null"}, args...)...).Output()
		require.NoError(t, err)
		return string(out)
	}
	git("init", "--template=")
	for _, lines := range []string{
		"key", "key  ", "/key", "key/", "src/key", "key\n!src/", "key\n!/src", "*\n!*/\n!*.c", "src\n!src/a.c", "src/*\n!src/a.c", "src/**\n!src/a.c",
		"**/key", "src/**/key", "**/src/key", "*.c", "*/*.c", "?h.c", "a[!0-9]", "a[[:digit:]]", "#x", `\#x`, `\!y`, "k**", "**", "a[", "/", "src/**/",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, ".gitignore"), []byte(lines), 0o600))
		got, err := copied(t, folder, "pip install .")
		require.NoError(t, err, lines)
		assert.ElementsMatch(t, strings.Fields(git("ls-files", "--others", "--exclude-standard", ":!lab.yaml")), strings.Fields(got), lines)
	}
}
