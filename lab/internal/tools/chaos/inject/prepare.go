package inject

import (
	_ "embed" // for the gate
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
)

// folder is the injector's own, on every host. Reset removes it.
const folder = "/var/lib/slurmlab/data/faults"

const (
	gatePath         = "/etc/slurm/slurmlab-job-"
	byTier           = "preempt/partition_prio"
	soonestMinJobAge = "2"
)

//go:embed gate.sh
var gateScript string

var gateKeys = map[faults.Event]string{faults.Start: "TaskProlog", faults.End: "TaskEpilog"}

// Lacks says why a lab cannot have a fault. It is nil if it can. With no moment, it tells of the fault's kind.
func Lacks(cfg lab.Config, f faults.Fault) error {
	switch {
	case f.Kind == faults.Failover && cfg.Compact:
		return errors.New("a compact lab can have no backup controller")
	case (f.Kind == faults.AccountingDown || f.Kind == faults.AccountingLags || f.At.AsksAccounting()) && cfg.NoAccounting:
		return errors.New("the lab has no accounting")
	}
	return nil
}

// Prepare returns cfg with what the faults need, for the Start or Reset that comes before [Begin].
func Prepare(cfg lab.Config, list []faults.Fault) (lab.Config, error) {
	settings, files := lab.Settings{}, map[string]lab.File{}
	maps.Copy(settings, cfg.Conf.Slurm)
	maps.Copy(files, cfg.Files)
	for _, f := range list {
		if err := Lacks(cfg, f); err != nil {
			return cfg, fmt.Errorf("%s: %w", f, err)
		}
		if key, path := gateKeys[f.At.Event], gatePath+string(f.At.Event); key != "" && get(settings, key) != path {
			script := gateScript + shell.Join("hold", folder, string(f.At.Event)) + "\n"
			if own := strings.Trim(get(settings, key), `"`); own != "" {
				script += shell.Join("exec", own) + "\n"
			}
			files[path] = lab.File{Content: []byte(script), Executable: true}
			set(settings, key, path)
		}
		switch {
		case f.Kind == faults.Failover:
			cfg.BackupController = true
		case f.Kind == faults.Forgotten:
			set(settings, "MinJobAge", soonestMinJobAge)
		case f.Kind == faults.Preempted && !ranksJobs(cfg):
			set(settings, "PreemptType", byTier)
			set(settings, "PreemptMode", "REQUEUE")
		}
	}
	if len(list) > 0 {
		cfg.Conf.Slurm, cfg.Files = settings, files
	}
	return cfg, nil
}

// ranksJobs reports whether preemption by partition would also change how the lab's own jobs treat each other.
func ranksJobs(cfg lab.Config) bool {
	return get(cfg.Conf.Slurm, "PreemptType")+get(cfg.Conf.Slurm, "PreemptMode") != "" ||
		slices.ContainsFunc(cfg.Partitions, func(p lab.PartitionConfig) bool {
			return get(p.Conf, "PriorityTier")+get(p.Conf, "Priority")+get(p.Conf, "PreemptMode") != ""
		})
}

// checkPrepared is for a lab that is up, which may have been made with no thought of these faults.
func checkPrepared(cfg lab.Config, list []faults.Fault) error {
	for _, f := range list {
		if err := Lacks(cfg, f); err != nil {
			return fmt.Errorf("%s: %w", f, err)
		}
		if f.At.Event != "" && get(cfg.Conf.Slurm, gateKeys[f.At.Event]) != gatePath+string(f.At.Event) ||
			f.Kind == faults.Forgotten && get(cfg.Conf.Slurm, "MinJobAge") != soonestMinJobAge ||
			f.Kind == faults.Failover && !cfg.BackupController {
			return fmt.Errorf("%q needs settings that this lab lacks: use a new lab, which gets them", f)
		}
	}
	return nil
}

func get(settings lab.Settings, key string) string {
	for name, values := range settings {
		if strings.EqualFold(name, key) {
			return strings.Join(values, ",")
		}
	}
	return ""
}

func set(settings lab.Settings, key, value string) {
	maps.DeleteFunc(settings, func(name string, _ []string) bool { return strings.EqualFold(name, key) })
	settings[key] = []string{value}
}
