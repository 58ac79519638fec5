// Package venv makes the Python environments of this machine work in a lab, through read-only mounts.
//
// A conda environment carries its own libraries, so it is mounted as it is. A venv's python is a link to an interpreter
// that needs this machine's libraries, and may lie in /usr, which in the lab is the lab's. So this machine's /usr is
// mounted elsewhere, and in the lab the venv's bin and pyvenv.cfg are covered by copies that lead there.
package venv

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
)

// An Env is a venv or a conda environment.
type Env struct {
	// Folder is free of links.
	Folder string
	// Aliases are the other paths by which it is known, and which sys.executable may therefore have.
	Aliases []string

	python   interpreter
	forACopy []string
	// err says why it cannot work in a lab.
	err error
}

func (e *Env) program() string { return filepath.Join(e.Folder, "bin", "python") }

func isVenv(folder string) bool { return exists(filepath.Join(folder, "pyvenv.cfg")) }

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// ofProject returns where `uv run` and `poetry run` may find the environment of the project around the working folder,
// and the variables that hold them to it.
func ofProject(ctx context.Context) (env string, variables []string) {
	for folder, _ := os.Getwd(); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if exists(filepath.Join(folder, "uv.lock")) {
			env = cmp.Or(os.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv")
			if !filepath.IsAbs(env) {
				env = filepath.Join(folder, env)
			}
			return env, []string{"UV_PROJECT_ENVIRONMENT=" + env, "UV_NO_SYNC=1"}
		}
		project, _, _ := textfile.ReadRegular(filepath.Join(folder, "pyproject.toml"), 1)
		if exists(filepath.Join(folder, "poetry.lock")) || bytes.Contains(project, []byte("[tool.poetry")) {
			ctx, cancel := context.WithTimeout(ctx, probeLimit())
			defer cancel()
			// Only Poetry knows the name, which is a hash. It fails if there is no environment yet.
			out, _ := exec.CommandContext(ctx, "poetry", "env", "info", "--path").Output()
			env = strings.TrimSpace(string(out))
			return env, []string{"VIRTUAL_ENV=" + env}
		}
	}
	return "", nil
}

// candidates are the folders that may be environments: the active ones, the project's, those of the programs, and those in the working folder.
func candidates(project string, programs []string) []string {
	folders := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), project}
	for _, name := range programs {
		found, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		// pipx and uv link to a tool's script from elsewhere.
		behind, _ := filepath.EvalSymlinks(found)
		folders = append(folders, filepath.Dir(filepath.Dir(found)), filepath.Dir(filepath.Dir(behind)))
	}
	entries, _ := os.ReadDir(".") // A folder that cannot be listed shows none.
	for _, entry := range entries {
		folders = append(folders, entry.Name())
	}
	return slices.DeleteFunc(folders, func(folder string) bool {
		isEnv := isVenv(folder) || exists(filepath.Join(folder, "conda-meta"))
		return folder == "" || !isEnv || !exists(filepath.Join(folder, "bin", "python"))
	})
}

func find(ctx context.Context, programs []string) (envs []*Env) {
	project, forACopy := ofProject(ctx)
	for _, name := range candidates(project, programs) {
		given, _ := filepath.Abs(name)
		folder, err := filepath.EvalSymlinks(given)
		if err != nil {
			continue
		}
		i := slices.IndexFunc(envs, func(e *Env) bool { return e.Folder == folder })
		if i < 0 {
			i, envs = len(envs), append(envs, &Env{Folder: folder})
		}
		if e := envs[i]; given != folder && !slices.Contains(e.Aliases, given) {
			e.Aliases = append(e.Aliases, given)
		}
		if name == project {
			envs[i].forACopy = forACopy
		}
		if runtime.GOOS != "linux" {
			envs[i].err = errNotLinux
		}
	}
	return envs
}
