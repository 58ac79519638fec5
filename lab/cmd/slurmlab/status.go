package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/fold"
)

// A status is a lab at one moment, as `status --json` prints it.
type status struct {
	Name       string              `json:"name"`
	Slurm      string              `json:"slurm"`
	Cgroup     int                 `json:"cgroup"`
	Containers []lab.ContainerInfo `json:"containers"`
	Nodes      []nodeStatus        `json:"nodes"`
	Autoscaler lab.AutoscalerInfo  `json:"autoscaler"`
	// Problems are what died unasked, and why Nodes is empty if it is.
	Problems []string `json:"problems"`
	// Warnings are where a lab that works may mislead, as with limits that nothing enforces.
	Warnings []string `json:"warnings"`
}

type nodeStatus struct {
	Name          string          `json:"name"`
	States        []lab.NodeState `json:"states"`
	Reason        string          `json:"reason,omitempty"`
	CPUs          int             `json:"cpus"`
	AllocatedCPUs int             `json:"allocated_cpus"`
	MemoryMiB     int64           `json:"memory_mib"`
	GPUs          lab.GPUs        `json:"gpus,omitempty"`
	Partitions    []string        `json:"partitions"`
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show a lab's hosts, its nodes and what has died",
		Example: `  slurmlab status
  slurmlab status --json | jq -r '.nodes[].name'`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return onLabAsItIs(cmd, func(ctx context.Context, c *lab.Cluster, _ []string) error {
		s, err := readStatus(ctx, c)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(s)
		}
		return s.print()
	})
}

func readStatus(ctx context.Context, c *lab.Cluster) (status, error) {
	containers, err := c.Containers(ctx)
	if err != nil {
		return status{}, err
	}
	s := status{
		Name: c.Name(), Slurm: c.Version().String(), Cgroup: c.CgroupVersion(),
		Containers: containers, Nodes: []nodeStatus{}, Autoscaler: c.Autoscaler(), Problems: []string{},
	}
	if s.Autoscaler.Needed && !s.Autoscaler.Running {
		s.Problems = append(s.Problems, fmt.Sprintf("no autoscaler of this machine serves the elastic groups; `slurmlab up%s` starts one", nameOption(s.Name)))
	}
	if err := c.Health(ctx); err != nil {
		s.Problems = append(s.Problems, err.Error())
	}
	s.Warnings = warningsOf(ctx, c)
	if !slices.ContainsFunc(containers, func(each lab.ContainerInfo) bool {
		return each.Role == lab.RoleController && each.State == lab.ContainerRunning && !each.Isolated
	}) {
		s.Problems = append(s.Problems, "no controller can be asked about the nodes")
		return s, nil
	}
	// Slurm's clients try a silent controller for far longer than anyone waits for a status.
	asking, cancel := context.WithTimeout(ctx, local.Stretch(5*time.Second))
	defer cancel()
	nodes, err := c.Nodes(asking)
	if err != nil {
		s.Problems = append(s.Problems, "the controller does not answer: "+err.Error())
	}
	for _, n := range nodes {
		s.Nodes = append(s.Nodes, nodeStatus{n.Name, n.States, n.Reason, n.CPUs, n.AllocatedCPUs, int64(n.Memory / lab.MiB), n.GPUs, n.Partitions})
	}
	return s, ctx.Err()
}

// warningsOf has a failure to find them as one more.
func warningsOf(ctx context.Context, c *lab.Cluster) []string {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(15*time.Second))
	defer cancel()
	warnings, err := c.Warnings(ctx)
	if err != nil {
		warnings = append(warnings, "whether limits are enforced is not known: "+err.Error())
	}
	return append([]string{}, warnings...)
}

func (s status) print() error {
	fmt.Printf("Lab %s: Slurm %s on cgroup v%d\n", s.Name, s.Slurm, s.Cgroup)
	if s.Autoscaler.Running {
		fmt.Printf("Its autoscaler is process %d\n", s.Autoscaler.PID)
	}
	fmt.Println()
	return printTable(s.rows())
}

func (s status) rows() [][]string {
	var hosts, nodes [][]string
	for _, each := range s.Containers {
		state := string(each.State)
		if each.Isolated {
			state += ", isolated"
		}
		hosts = append(hosts, []string{each.Name, string(each.Role), state})
	}
	rows := append([][]string{{"CONTAINER", "ROLE", "STATE"}}, foldRows(hosts)...)
	if len(s.Nodes) > 0 {
		rows = append(rows, nil, []string{"NODE", "STATE", "CPUS BUSY", "MEMORY", "GPUS", "PARTITIONS", "REASON"})
	}
	for _, node := range s.Nodes {
		nodes = append(nodes, node.row())
	}
	rows = append(rows, foldRows(nodes)...)
	for _, problem := range s.Problems {
		rows = append(rows, nil, []string{"Problem: " + problem})
	}
	for _, warning := range s.Warnings {
		rows = append(rows, nil, []string{"Warning: " + warning})
	}
	return rows
}

func (n nodeStatus) row() []string {
	var states []string
	for _, state := range n.States {
		states = append(states, string(state))
	}
	return []string{
		n.Name, strings.Join(states, "+"), fmt.Sprintf("%d/%d", n.AllocatedCPUs, n.CPUs), fmt.Sprint(lab.Size(n.MemoryMiB) * lab.MiB),
		fmt.Sprint(config.GPUs(n.GPUs).Total()), strings.Join(n.Partitions, ","), strings.Join(strings.Fields(n.Reason), " "),
	}
}

// foldRows gives the hosts of a large lab one row where they differ only in the first cell, which is the name.
// A long host list goes on in the rows below.
func foldRows(rows [][]string) [][]string {
	const width, mostLines = 40, 6
	var folded [][]string
	for _, alike := range fold.Many(rows, func(row []string) string { return strings.Join(row[1:], "\t") }) {
		if len(alike) == 1 {
			folded = append(folded, alike[0])
			continue
		}
		lists := fold.Lists(fold.Names(alike, func(row []string) string { return row[0] }), width, mostLines)
		folded = append(folded, slices.Concat([]string{fmt.Sprintf("%s (%d)", lists[0], len(alike))}, alike[0][1:]))
		for _, list := range lists[1:] {
			// A row that ended early would end the table's columns.
			folded = append(folded, slices.Concat([]string{"  " + list}, slices.Repeat([]string{" "}, len(alike[0])-1)))
		}
	}
	return folded
}
