package venv

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
)

var errNotLinux = errors.New("the lab runs Linux, and its programs are not for Linux")

// Find returns the environments that are active, that lie in the working folder, or that its project or a command belongs to.
// It runs the python of each.
func Find(ctx context.Context, command ...string) []*Env {
	envs := find(ctx, slices.Concat(command, []string{"python", "python3"}))
	for _, e := range envs {
		if e.err != nil {
			continue
		}
		var err error
		if e.python, err = probeHere(ctx, e.program()); err != nil {
			e.err = &brokenError{err}
		}
	}
	return envs
}

// A brokenError is for an environment that does not work on this machine either.
type brokenError struct{ error }

// Mount adds to cfg, whose HostFolders must be set, what the environments need. [Check] reports those that it cannot serve.
func Mount(cfg *lab.Config, envs []*Env) {
	for _, e := range envs {
		if e.err != nil {
			continue
		}
		m := mounts{cfg: cfg, list: slices.Clone(cfg.HostMounts)}
		if err := m.add(e); err != nil {
			e.err = err
		} else {
			cfg.HostMounts = m.list
		}
	}
}

// ForACopy returns the variables with which `poetry run` and `uv run` use the project's environment in a copy of its folder.
// Without them Poetry would make an empty one for the new path, and uv would point the user's own at the copy.
func ForACopy(envs []*Env) (variables []string) {
	for _, e := range envs {
		variables = append(variables, e.forACopy...)
	}
	return variables
}

// Check runs each environment's python on a node, with the variables that a job gets. For each that is not the same there
// it returns a warning, which says what to do. It submits no job, so the user's first one is still number 1.
func Check(ctx context.Context, c *lab.Cluster, envs []*Env, environment []string) (warnings []string) {
	if len(envs) == 0 {
		return nil
	}
	host := runningNode(ctx, c)
	for _, e := range envs {
		err, remedy := e.err, buildRemedy
		if broken, is := errors.AsType[*brokenError](err); is {
			err, remedy = fmt.Errorf("its python fails on this machine too: %w", broken.error), "Make the environment anew, or remove it."
		}
		if err == nil {
			var there interpreter
			if there, err = probeIn(ctx, c.Container(host), e.program(), environment); err == nil {
				err = difference(e.python, there)
			}
			if err != nil && !wasMounted(c.Config(), e) {
				remedy = "This lab was started without it. With the environment active, start a lab by `slurmlab up --share FOLDER`, or use `slurmlab run` without --name."
			}
		}
		if err != nil && ctx.Err() == nil {
			warnings = append(warnings, fmt.Sprintf("the Python environment %s will not work in jobs on %s: %v\n%s", e.Folder, host, err, remedy))
		}
	}
	return warnings
}

const buildRemedy = `Give the lab a Python of its own, with these lines in lab.yaml, and have jobs run python3:
    packages: [python3-pip]
    build: [pip install -r requirements.txt]
Then pass --no-venv, which leaves this machine's environments alone.`

func wasMounted(cfg lab.Config, e *Env) bool {
	return slices.ContainsFunc(cfg.HostMounts, func(m lab.HostMount) bool { return filetree.Within(m.Target, e.Folder) })
}

// runningNode falls back on login, which has the same image and mounts, when no node is up.
func runningNode(ctx context.Context, c *lab.Cluster) string {
	hosts, _ := c.Containers(ctx) // The probe meets the same error.
	for _, h := range hosts {
		if h.Role == lab.RoleNode && h.State == lab.ContainerRunning {
			return h.Name
		}
	}
	return "login"
}
