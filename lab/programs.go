package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// The keys of slurm.conf that name a program. Slurm itself notices most missing ones only when a job meets them.
var (
	nodeProgramKeys  = []string{"Prolog", "Epilog", "TaskProlog", "TaskEpilog", "HealthCheckProgram", "UnkillableStepProgram"}
	otherProgramKeys = []string{
		"PrologSlurmctld", "EpilogSlurmctld", "SrunProlog", "SrunEpilog", "ResvProlog", "ResvEpilog",
		"ResumeProgram", "SuspendProgram", "ResumeFailProgram", "SlurmctldPrimaryOnProg", "SlurmctldPrimaryOffProg",
	}
)

// checkPrograms refuses settings that name a program which is neither among the Config's files nor in the image.
func (c *core) checkPrograms(ctx context.Context, cfg Config) error {
	keys := otherProgramKeys
	// A hook may make any file on its node.
	if !slices.ContainsFunc(cfg.Nodes, NodeGroup.hasHooks) {
		keys = slices.Concat(nodeProgramKeys, keys)
	}
	var settings slurm.Conf
	settings.Overlay(cfg.Conf.Slurm)
	var errs []error
	for _, key := range keys {
		for _, value := range settings.Values(key) {
			// A pattern may rightly match nothing, and Slurm judges what is not one plain path.
			program := strings.Trim(value, `"`)
			if !path.IsAbs(program) || strings.ContainsAny(program, "*?[% \t#") {
				continue
			}
			if err := c.checkProgram(ctx, cfg.Files, path.Clean(program)); err != nil {
				errs = append(errs, fmt.Errorf("slurm.conf has %s=%s, but %w", key, program, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (c *core) checkProgram(ctx context.Context, files map[string]File, program string) error {
	inImage := program
	for _, name := range []string{program, strings.TrimPrefix(program, "/etc/slurm/")} {
		if file, given := files[name]; given && !file.Executable {
			return errors.New("that file is not executable: set its run bit (chmod +x, or File.Executable)")
		} else if given {
			return nil
		}
		// An Apply is about to take this file away, and put back what the image had there.
		if _, installed := c.blueprint().Config.Files[name]; installed {
			inImage = "/etc/slurmlab/originals" + program
		}
	}
	verdict, err := c.query(ctx, script(`[[ -f $1 && -x $1 ]] || { [[ -e $1 ]] && echo "that is not a program" || echo "there is no such file in the lab"; }`, inImage)...)
	if err != nil {
		return fmt.Errorf("it could not be checked: %w", err)
	}
	if len(verdict) > 0 {
		return fmt.Errorf("%s: add the program under files, or remove the setting", strings.TrimSpace(string(verdict)))
	}
	return nil
}

var rootScriptKey = regexp.MustCompile(`(?i)^(prolog|epilog|healthcheckprogram|rebootprogram|unkillablestepprogram|plugstackconfig|include|slurmd(logfile|pidfile|spooldir))\+?$`)

// rootScriptFile matches the files from which slurmd takes code to run, or a place to write.
var rootScriptFile = regexp.MustCompile(`^(/etc/slurm/)?(plugstack|job_container|namespace|oci|helpers)\.(conf|yaml)`)

// runsScriptsAsRoot reports whether the lab runs code of the user's that may write where Reset does not clean.
func (b *blueprint) runsScriptsAsRoot() bool {
	cfg := b.Config
	return slices.ContainsFunc(slices.Collect(maps.Keys(cfg.Conf.Slurm)), rootScriptKey.MatchString) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(cfg.Files)), rootScriptFile.MatchString) ||
		slices.ContainsFunc(slices.Concat(cfg.Nodes, b.Added), NodeGroup.hasHooks)
}

func (g NodeGroup) hasHooks() bool { return len(g.PreStart)+len(g.PostStart) > 0 }
