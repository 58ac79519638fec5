package probe

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// readPolicy asks Slurm, and not the Config, which may take any of this from an included file.
func (l *Lab) readPolicy(ctx context.Context, cluster string) (requests.Policy, error) {
	policy := requests.Policy{Users: l.plan.cfg.Users, Groups: map[string][]string{}}
	groups, err := l.run(ctx, "getent", "group")
	if err != nil {
		return policy, err
	}
	for line := range strings.SplitSeq(groups, "\n") {
		name, _, _ := strings.Cut(line, ":")
		for user := range strings.SplitSeq(line[strings.LastIndex(line, ":")+1:], ",") {
			policy.Groups[user] = append(policy.Groups[user], name)
		}
	}
	partitions, err := l.root.Partitions(ctx)
	if err != nil {
		return policy, err
	}
	nodes, err := l.root.Nodes(ctx)
	if err != nil {
		return policy, err
	}
	for _, p := range partitions {
		if !strings.HasPrefix(p.Name, "slurmlab-") {
			policy.Partitions = append(policy.Partitions, requests.Partition{Name: p.Name, QOS: p.Fields.Get("QoS"), Limits: limitsOf(p, nodes)})
		}
	}
	if !l.plan.cfg.NoAccounting {
		policy.Holders, err = l.readHolders(ctx, cluster)
	}
	return policy, err
}

func (l *Lab) readHolders(ctx context.Context, cluster string) ([]accounts.Holder, error) {
	const file = "/run/compared.dump"
	if _, err := l.run(ctx, "sacctmgr", "dump", "cluster="+cluster, "file="+file); err != nil {
		return nil, err
	}
	dump, err := l.run(ctx, "cat", file)
	if err != nil {
		return nil, err
	}
	release := slurm.VersionOf(l.Version.String())
	qos, err := l.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "qos", "format="+strings.Join(accounts.QOSColumns(release), ","))
	if err != nil {
		return nil, err
	}
	db, err := accounts.Read(release, dump, qos)
	return db.Holders(), err
}

// limitsOf are those that a partition sets, and those that its nodes do by their number and size.
func limitsOf(p lab.PartitionInfo, nodes []lab.NodeInfo) (limits []accounts.Limit) {
	add := func(name, resource string, value int) {
		if limit := (accounts.Limit{Name: name, Resource: resource, Value: value}); value > 0 && !slices.Contains(limits, limit) {
			limits = append(limits, limit)
		}
	}
	number := func(key string) int {
		value, _ := strconv.Atoi(p.Fields.Get(key)) // UNLIMITED is 0.
		return value
	}
	add("MaxWallDurationPerJob", "", int(p.MaxTime.Minutes()))
	add("MaxTRESPerJob", "node", number("MaxNodes"))
	add("MinTRESPerJob", "node", number("MinNodes"))
	add("MaxTRESPerNode", "cpu", number("MaxCPUsPerNode"))
	add("MaxTRESPerNode", "mem", number("MaxMemPerNode"))
	add("MaxMemPerCPU", "mem", number("MaxMemPerCPU"))
	add("MaxTRESPerJob", "node", len(p.Nodes))
	largest := map[string]int{}
	for _, node := range nodes {
		if slices.Contains(node.Partitions, p.Name) {
			gpus := config.GPUs(node.GPUs).Total()
			for resource, size := range map[string]int{"cpu": node.CPUs, "mem": int(node.Memory / lab.MiB), "gres/gpu": gpus} {
				largest[resource] = max(largest[resource], size)
			}
		}
	}
	for _, resource := range slices.Sorted(maps.Keys(largest)) {
		add("MaxTRESPerNode", resource, largest[resource])
	}
	return limits
}
