package venv

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

//go:embed probe.py
var probe string

// -E leaves out the user's variables, and -B writes nothing.
var probeArguments = []string{"-E", "-B", "-c", probe}

func probeLimit() time.Duration { return local.Stretch(time.Minute) }

// An interpreter is what probe.py prints.
type interpreter struct {
	Version, Prefix, Base, Program string
	// Broken has the error of each module that could not be imported.
	Broken map[string]string
	// Mapped are the files in its memory, and Paths those from which it imports.
	Mapped, Paths []string
	// Linked are the folders that links among its packages lead to.
	Linked []string
	// UserBase is ~/.local, if it imports from there.
	UserBase string
}

func readProbe(out []byte) (python interpreter, err error) {
	out = bytes.TrimSpace(out)
	if err := json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &python); err != nil {
		return python, fmt.Errorf("it does not answer as Python does: %w", err)
	}
	return python, nil
}

func probeHere(ctx context.Context, program string) (interpreter, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit())
	defer cancel()
	var stderr strings.Builder
	command := exec.CommandContext(ctx, program, probeArguments...)
	command.Stderr, command.WaitDelay = &stderr, time.Second
	out, err := command.Output()
	if err != nil {
		return interpreter{}, fmt.Errorf("%w%s", err, message.Indented(stderr.String()))
	}
	return readProbe(out)
}

func probeIn(ctx context.Context, host *lab.Container, program string, environment []string) (interpreter, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit())
	defer cancel()
	var stdout bytes.Buffer
	command := host.Command(ctx, program, probeArguments...)
	command.Env, command.Stdout = environment, &stdout
	err := command.Run()
	if exit, ok := errors.AsType[*lab.ExitError](err); ok {
		// Its own text would hold all of probe.py.
		err = fmt.Errorf("its python exited with code %d%s", exit.Code, message.Indented(exit.Stderr))
	}
	if err != nil {
		return interpreter{}, err
	}
	return readProbe(stdout.Bytes())
}

// difference says what the interpreter in the lab lacks of the one here.
func difference(here, there interpreter) error {
	if here.Version != there.Version {
		return fmt.Errorf("its python is %q there, and %q here", there.Version, here.Version)
	}
	if here.Prefix != there.Prefix {
		return fmt.Errorf("its python takes %s for its environment there", there.Prefix)
	}
	for _, module := range slices.Sorted(maps.Keys(there.Broken)) {
		if _, alsoHere := here.Broken[module]; !alsoHere {
			return fmt.Errorf("`import %s` fails there: %s", module, there.Broken[module])
		}
	}
	for _, folder := range here.Paths {
		if !slices.Contains(there.Paths, folder) && !slices.Contains(there.Paths, hostRoot+folder) {
			return fmt.Errorf("it imports from %s, which is missing there", folder)
		}
	}
	return nil
}
