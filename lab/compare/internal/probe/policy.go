package probe

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/compare/internal/changes"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// readPolicy asks Slurm, and not the Config, which may take any of this from an included file.
func (l *Lab) readPolicy(ctx context.Context, conf slurm.Fields) error {
	l.policy = requests.Policy{
		Users: l.plan.cfg.Users, Groups: map[string][]string{}, AnyQOS: !accounts.ParseEnforcement(conf.Get("AccountingStorageEnforce")).QOS,
		Filters: !slurm.IsUnset(conf.Get("JobSubmitPlugins")) || !slurm.IsUnset(conf.Get("CliFilterPlugins")),
	}
	l.settings = changes.Lab{
		Config: l.plan.given, Partitions: map[string]slurm.Fields{}, Nodes: map[string]slurm.Fields{},
		Slurm: slices.DeleteFunc(slices.Clone(conf), func(f slurm.Field) bool { return replaced(f.Key) }),
	}
	groups, err := l.run(ctx, "getent", "group")
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq(groups, "\n") {
		name, _, _ := strings.Cut(line, ":")
		for user := range strings.SplitSeq(line[strings.LastIndex(line, ":")+1:], ",") {
			l.policy.Groups[user] = append(l.policy.Groups[user], name)
		}
	}
	reservations, err := l.run(ctx, "scontrol", "show", "reservations")
	if err != nil {
		return err
	}
	for _, named := range reservationName.FindAllStringSubmatch(reservations, -1) {
		l.policy.Reservations = append(l.policy.Reservations, named[1])
	}
	if err := l.readPartitions(ctx); err != nil || l.plan.cfg.NoAccounting {
		return err
	}
	db, err := l.readAccounts(ctx, conf.Get("ClusterName"))
	l.policy.Holders, l.settings.Accounts = db.Holders(), db.State()
	return err
}

var reservationName = regexp.MustCompile(`(?m)^ReservationName=(\S+)`)

func (l *Lab) readPartitions(ctx context.Context) error {
	client := slurm.NewClient(func(ctx context.Context, argv ...string) ([]byte, error) {
		out, err := l.run(ctx, argv[0], argv[1:]...)
		return []byte(out + "\n"), err
	})
	partitions, err := client.Partitions(ctx)
	if err != nil {
		return err
	}
	nodes, err := client.Nodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		l.settings.Nodes[node.Name] = node.Fields
	}
	for _, p := range partitions {
		if strings.HasPrefix(p.Name, "slurmlab-") {
			continue
		}
		at := len(l.policy.Partitions)
		if l.settings.Partitions[p.Name] = p.Fields; p.Default {
			at = 0
		}
		policy := requests.PartitionPolicy{Name: p.Name, QOS: p.Fields.Get("QoS"), Limits: limitsOf(p), Sizes: sizesOf(p, nodes)}
		l.policy.Partitions = slices.Insert(l.policy.Partitions, at, policy)
		// Each user has a group of that name, which lists nobody.
		for group := range strings.SplitSeq(p.Fields.Get("AllowGroups"), ",") {
			l.policy.Groups[group] = append(l.policy.Groups[group], group)
		}
	}
	return nil
}

func (l *Lab) readAccounts(ctx context.Context, cluster string) (db accounts.Database, err error) {
	const file = "/run/compared.dump"
	if _, err := l.run(ctx, "sacctmgr", "dump", "cluster="+cluster, "file="+file); err != nil {
		return db, err
	}
	dump, err := l.run(ctx, "cat", file)
	if err != nil {
		return db, err
	}
	release := slurm.VersionOf(l.root.Version().String())
	qos, err := l.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "qos", "format="+strings.Join(accounts.QOSColumns(release), ","))
	if err != nil {
		return db, err
	}
	return accounts.Read(release, dump, qos)
}

func limitsOf(p slurm.Partition) (limits []accounts.Limit) {
	for _, key := range slices.Sorted(maps.Keys(requests.PartitionLimits)) {
		limit := requests.PartitionLimits[key]
		if limit.Value, _ = strconv.Atoi(p.Fields.Get(key)); key == "maxtime" { // UNLIMITED is 0.
			limit.Value = int(p.MaxTime.Minutes())
		}
		if limit.Value > 0 {
			limits = append(limits, limit)
		}
	}
	return limits
}

// sizesOf are the limits that a partition's nodes set, by their number and size.
func sizesOf(p slurm.Partition, nodes []slurm.Node) []accounts.Limit {
	sizes := []accounts.Limit{{Name: "MaxTRESPerJob", Resource: "node", Value: len(p.Nodes)}}
	largest := map[string]int{}
	for _, node := range nodes {
		if slices.Contains(node.Partitions, p.Name) {
			memory, _ := strconv.Atoi(node.Fields.Get("RealMemory"))
			for resource, size := range map[string]int{"cpu": node.CPUs, "mem": memory, "gres/gpu": config.GPUs(node.GPUs).Total()} {
				largest[resource] = max(largest[resource], size)
			}
		}
	}
	for _, resource := range slices.Sorted(maps.Keys(largest)) {
		sizes = append(sizes, accounts.Limit{Name: "MaxTRESPerNode", Resource: resource, Value: largest[resource]})
	}
	return slices.DeleteFunc(sizes, func(size accounts.Limit) bool { return size.Value == 0 })
}
