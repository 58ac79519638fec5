package scripttest

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/tools/supervise"
	"github.com/slurmlab/slurmlab/lab/internal/tools/verbs"
)

func (c call) node() error {
	name, rest := c.args[1], c.args[2:]
	if c.args[0] == "add" {
		return c.addNode()
	}
	if verb, err := verbs.GPU.Find(c.args[0]); err == nil && len(rest) == 1 {
		index, err := strconv.Atoi(rest[0])
		if err != nil {
			return fmt.Errorf("%.40q is not a GPU's index: the first is 0", rest[0])
		}
		return verb.Do(c.cluster.Container(name).GPU(index), c.ctx)
	}
	if len(rest) > 0 {
		return fmt.Errorf("node %.40s does not take %.80q", c.args[0], rest)
	}
	if c.args[0] == "rm" {
		return c.cluster.RemoveNode(c.ctx, name)
	}
	verb, err := verbs.Container.Find(c.args[0])
	if err != nil {
		return fmt.Errorf("%w, add, rm, take-gpu NAME INDEX, return-gpu NAME INDEX", err)
	}
	return verb.Do(c.cluster.Container(name), c.ctx)
}

func (c call) addNode() error {
	var node lab.NodeGroup
	flags := pflag.NewFlagSet("node add", pflag.ContinueOnError)
	flags.IntVar(&node.CPUs, "cpus", 0, "")
	flags.IntVar(&node.Shards, "shards", 0, "")
	flags.StringSliceVar(&node.Features, "features", nil, "")
	flags.StringVar(&node.Partition, "partition", "", "")
	flags.Func("memory", "", func(text string) (err error) { node.Memory, err = lab.ParseSize(text); return err })
	flags.Func("gpus", "", func(text string) (err error) { node.GPUs, err = lab.ParseGPUs(text); return err })
	var err error
	if node.Name, err = c.target(flags); err != nil {
		return err
	}
	return c.cluster.AddNode(c.ctx, node)
}

func (c call) daemon() error {
	verb, err := verbs.Daemon.Find(c.args[0])
	if err != nil {
		return err
	}
	flags := pflag.NewFlagSet("daemon", pflag.ContinueOnError)
	node := flags.String("node", "", "")
	name, err := c.target(flags)
	if err != nil {
		return err
	}
	daemon, err := verbs.FindDaemon(c.cluster, name, *node)
	if err != nil {
		return err
	}
	return verb.Do(daemon, c.ctx)
}

// upgrade, with "!", expects a refusal by the lab or a daemon, and gives its words to stderr.
func (c call) upgrade() error {
	var to lab.Upgrade
	flags := pflag.NewFlagSet("upgrade", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&to.Slurm, "slurm", "", "")
	flags.Func("only", "", func(text string) error { to.Only = append(to.Only, verbs.Roles(text)...); return nil })
	if err := flags.Parse(c.args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("upgrade does not take %.80q: the version comes after --slurm", flags.Arg(0))
	}
	switch err := c.cluster.Upgrade(c.ctx, to); {
	case !c.negated:
		return err
	case err == nil:
		return errors.New("the upgrade succeeded, and should have failed")
	case errors.Is(err, lab.ErrNotLive) || supervise.IsDeath(err):
		_, err = fmt.Fprintln(c.ts.Stderr(), err)
		return err
	default:
		return err
	}
}

// target reads the options after a verb, and returns the one word among them that is no option.
func (c call) target(flags *pflag.FlagSet) (string, error) {
	flags.SetOutput(io.Discard)
	if err := flags.Parse(c.args[1:]); err != nil {
		return "", err
	}
	if flags.NArg() != 1 {
		return "", errors.New("give one name after the verb")
	}
	return flags.Arg(0), nil
}
