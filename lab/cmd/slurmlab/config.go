package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/homepath"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// A configSource is what -f and --slurm say about a lab.
type configSource struct {
	file, slurm string
}

// fileFlag adds -f to a command.
func fileFlag(cmd *cobra.Command) *configSource {
	source := new(configSource)
	cmd.Flags().VarP(pathFlag(&source.file), "file", "f", "the `lab.yaml` that describes the lab")
	_ = cmd.MarkFlagFilename("file", "yaml", "yml")
	return source
}

// configFlags adds -f and --slurm to a command.
func configFlags(cmd *cobra.Command) *configSource {
	source := fileFlag(cmd)
	cmd.Flags().StringVar(&source.slurm, "slurm", "", "the Slurm `version`, in place of the file's: "+strings.Join(platform.Versions(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("slurm", cobra.FixedCompletions(platform.Versions(), cobra.ShellCompDirectiveNoFileComp))
	return source
}

func (s *configSource) given() bool { return s.file != "" || s.slurm != "" }

// load returns the lab's Config, with progress on standard error. Without -f that is the default lab:
// a lab.yaml runs programs as root in the lab, so one that merely lies in the working folder is not read.
func (s *configSource) load() (lab.Config, error) {
	var cfg lab.Config
	if s.file != "" {
		var err error
		if cfg, err = lab.LoadConfig(s.file); err != nil {
			return lab.Config{}, err
		}
	}
	if s.slurm != "" {
		if err := platform.CheckVersion(s.slurm); err != nil {
			return lab.Config{}, fmt.Errorf("--slurm: %w", err)
		}
		cfg.Slurm, cfg.Image = s.slurm, ""
	}
	cfg.Progress = os.Stderr
	return cfg, nil
}

// A hostPath is a flag for a path of this machine. A shell leaves the ~ of --flag=~/path as it is.
type hostPath struct{ path *string }

func pathFlag(path *string) hostPath { return hostPath{path} }

func (h hostPath) String() string { return *h.path }
func (hostPath) Type() string     { return "string" }

func (h hostPath) Set(text string) (err error) {
	*h.path, err = homepath.Expand(text)
	return err
}
