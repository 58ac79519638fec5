package change

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// checkPrograms refuses settings that name a program which is neither among the Config's files nor in the image.
func checkPrograms(ctx context.Context, l Lab, old, cfg config.Config) error {
	var errs []error
	for _, program := range plan.Programs(cfg) {
		if err := checkProgram(ctx, l, old.Files, cfg.Files, path.Clean(program.Path)); err != nil {
			errs = append(errs, fmt.Errorf("slurm.conf has %s=%s, but %w", program.Key, program.Path, err))
		}
	}
	return errors.Join(errs...)
}

func checkProgram(ctx context.Context, l Lab, old, files map[string]config.File, program string) error {
	replaced := false
	for _, name := range []string{program, strings.TrimPrefix(program, "/etc/slurm/")} {
		if file, given := files[name]; given && !file.Executable {
			return errors.New("that file is not executable: set its run bit (chmod +x, or File.Executable)")
		} else if given {
			return nil
		}
		// An Apply is about to take this file away, and put back what the image had there.
		_, installed := old[name]
		replaced = replaced || installed
	}
	verdict, err := l.Volume.JudgeProgram(ctx, program, replaced)
	if err != nil {
		return fmt.Errorf("it could not be checked: %w", err)
	}
	if verdict != "" {
		return fmt.Errorf("%s: add the program under files, or remove the setting", verdict)
	}
	return nil
}
