package plan

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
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

// A Program is one that the user's slurm.conf names.
type Program struct{ Key, Path string }

// Programs are those that must exist before a lab with this Config starts.
func Programs(cfg config.Config) []Program {
	keys := otherProgramKeys
	// A hook may make any file on its node.
	if !slices.ContainsFunc(cfg.Nodes, config.NodeGroup.HasHooks) {
		keys = slices.Concat(nodeProgramKeys, keys)
	}
	var settings slurm.Conf
	settings.Overlay(cfg.Conf.Slurm)
	var programs []Program
	for _, key := range keys {
		for _, value := range settings.Values(key) {
			// A pattern may rightly match nothing, and Slurm judges what is not one plain path.
			if program := strings.Trim(value, `"`); path.IsAbs(program) && !strings.ContainsAny(program, "*?[% \t#") {
				programs = append(programs, Program{key, program})
			}
		}
	}
	return programs
}

var rootScriptKey = regexp.MustCompile(`(?i)^(prolog|epilog|healthcheckprogram|rebootprogram|unkillablestepprogram|plugstackconfig|include|slurmd(logfile|pidfile|spooldir))\+?$`)

// rootScriptFile matches the files from which slurmd takes code to run, or a place to write.
var rootScriptFile = regexp.MustCompile(`^(/etc/slurm/)?(plugstack|job_container|namespace|oci|helpers)\.(conf|yaml)`)

// runsScriptsAsRoot reports whether the lab runs code of the user's that may write where Reset does not clean.
func (p *Lab) runsScriptsAsRoot() bool {
	cfg := p.Config
	return slices.ContainsFunc(slices.Collect(maps.Keys(cfg.Conf.Slurm)), rootScriptKey.MatchString) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(cfg.Files)), rootScriptFile.MatchString) ||
		slices.ContainsFunc(slices.Concat(cfg.Nodes, p.Added), config.NodeGroup.HasHooks)
}
