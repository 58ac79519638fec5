package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func loadBeside(t *testing.T, text string) (Config, error) {
	t.Helper()
	folder := t.TempDir()
	for _, name := range []string{
		"requirements.txt", "a b.c", "env.sh", ".hidden.c", "include/x.h", "include/__pycache__/x.pyc", ".git/HEAD", "venv/pyvenv.cfg",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(name), 0o600))
	}
	path := filepath.Join(folder, "lab.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}

func TestBuildTakesTheFilesThatItNames(t *testing.T) {
	for text, want := range map[string][]string{
		`build: [pip install -r requirements.txt]`:             {"requirements.txt"},
		`build: pip install --requirement=./requirements.txt`:  {"requirements.txt"},
		`build: cat <$PWD/env.sh;true`:                         {"env.sh"},
		`build: gcc -Iinclude "a b.c"`:                         {"a b.c", "include/x.h"},
		`build: gcc a\ b.c`:                                    {"a b.c"},
		`build: gcc *.c`:                                       {"a b.c"},
		`build: true && . ./env.sh`:                            {"env.sh"},
		`build: python3 -m venv venv; cat /etc/passwd ../x ""`: nil,
		`build: pip install '.[test]'`:                         {".hidden.c", "a b.c", "env.sh", "include/x.h", "lab.yaml", "requirements.txt"},
		`{build: make, build_files: [include/, "*.sh"]}`:       {"env.sh", "include/x.h"},
	} {
		got, err := loadBeside(t, text)
		require.NoError(t, err, text)
		assert.Equal(t, want, slices.Sorted(maps.Keys(got.BuildFiles)), text)
		for name, file := range got.BuildFiles {
			if name != "lab.yaml" {
				assert.Equal(t, name, string(file.Content))
			}
		}
	}
}

func TestBuildTakesNoFolderForAVerbNorAKeyThatItMakes(t *testing.T) {
	folder := project(t, map[string]string{".gitignore": "*.key", "a.key": "", "config/password": "", "install/x": ""})
	for command, want := range map[string]string{
		"git config --global a b": "", "sudo apt-get install jq": "", "python3 -m pip config set a b": "", "make install": "",
		"find . -name '*.pyc' -delete": "", "dd if=/dev/urandom of=a.key": "", "openssl genrsa -out a.key": "",
		"cd config": "config/password", "cp config /x -r": "config/password", "cmake config": "config/password", "doxygen config/": "config/password",
		"find config -type f": "config/password", "find . -exec cp {} /x +": ".gitignore config/password install/x",
	} {
		got, err := copied(t, folder, command)
		require.NoError(t, err, command)
		assert.Equal(t, want, got, command)
	}
}

func TestBadBuildIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"build: make\nbuild_files: [Makefile]": `lab.yaml:2: build_files\[0\]: .*Makefile does not exist`,
		"build: make\nbuild_files: [../x]":     `"../x" is not in the folder`,
		"build_files: [env.sh]":                `there are none`,
		"build: [' ']":                         `build\[0\]: the command is empty`,
		"build: [gcc -Wl,-z x.c]":              `quote`,
		"{image: mine, build: make}":           `which build cannot change`,
	} {
		_, err := loadBeside(t, text)
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error())
	}
	_, err := Config{Build: []string{"make"}, BuildFiles: map[string]File{"../etc/passwd": {}}}.Resolve()
	assert.ErrorContains(t, err, "not a plain path")
}
