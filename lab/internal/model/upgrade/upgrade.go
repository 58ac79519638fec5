// Package upgrade decides the steps by which a running lab moves to another Slurm, or why it cannot. It is pure.
package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
)

// Roles returns those that are to move now, in order. With only, they are among those.
// The nodes are due for as long as the upgrade has not ended, since some may still have the old image.
func Roles(p *plan.Lab, only []plan.Role) ([]plan.Role, error) {
	order := p.UpgradeOrder()
	for _, role := range only {
		if !slices.Contains(order, role) {
			return nil, fmt.Errorf("the lab has no role %.40q, only %s", role, plan.JoinRoles(order))
		}
	}
	// SchedMD's order has the nodes before login. Both orders work, since only the controller must be the newer.
	if node := slices.Index(only, plan.RoleNode); node >= 0 && !slices.Contains(only[:node], plan.RoleLogin) {
		slices.Reverse(order[len(order)-2:])
	}
	var due, skipped []plan.Role
	for _, role := range order {
		switch {
		case p.Upgraded(role) && role != plan.RoleNode:
		case len(only) > 0 && !slices.Contains(only, role):
			skipped = append(skipped, role)
		case len(skipped) > 0:
			return nil, fmt.Errorf("%s cannot be upgraded before %s: the order is %s", role, plan.JoinRoles(skipped), plan.JoinRoles(order))
		default:
			due = append(due, role)
		}
	}
	return due, nil
}

// PlanObstacles are the reasons against upgrading a lab that its plan alone shows.
func PlanObstacles(p *plan.Lab) (reasons []string) {
	if p.Config.Compact {
		reasons = append(reasons, "a compact lab has one container, and an upgrade replaces one role's at a time: leave out compact")
	}
	if state := p.StateFolder(); !p.Outlives(state) {
		reasons = append(reasons, "StateSaveLocation, "+state+", is not in a shared folder, so the queue would go with the controller's container")
	}
	return reasons
}

// Obstacles are the parts of the lab that are not in order. Replacing them would undo a fault in silence.
func Obstacles(found update.Found) (reasons []string) {
	for name, h := range found.Hosts {
		// The autoscaler clears away what its pools have lost.
		if lost := found.Plan.InPool(name) && !found.LatestLaunch(name).Halted && h.State == observed.Stopped; !h.Reachable() && !lost {
			reasons = append(reasons, fmt.Sprintf("%s is %s: bring it back first", name, h.Condition()))
		}
	}
	for service, state := range found.Daemons {
		if state != observed.Running && !found.LatestLaunch(service.Host).Underway() {
			reasons = append(reasons, fmt.Sprintf("%s on %s is %s: bring it back first", service.Daemon, service.Host, state))
		}
	}
	slices.Sort(reasons)
	return reasons
}

// HostsOf names the hosts that exist and have one of these roles.
func HostsOf(found observed.Lab, roles ...plan.Role) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found.Hosts)), func(name string) bool {
		return !slices.Contains(roles, found.Hosts[name].Role)
	})
}

// JobsOn names the jobs that would not survive the loss of these hosts.
func JobsOn(jobs []update.Job, hosts []string) (ids []string) {
	isLost := func(host string) bool { return slices.Contains(hosts, host) }
	for _, job := range jobs {
		if job.Started && slices.ContainsFunc(job.Nodes, isLost) || isLost(job.Client) {
			ids = append(ids, job.ID)
		}
	}
	return ids
}

// HasBegunAll reports whether every role has had its turn. Some nodes may still have the old image.
func HasBegunAll(p *plan.Lab) bool {
	return !slices.ContainsFunc(p.UpgradeOrder(), func(role plan.Role) bool { return !p.Upgraded(role) })
}

// Steps divides the roles that are due. Accounting and the controller move as one,
// since the database cannot go back alone once a new controller has written to it.
func Steps(due []plan.Role) (steps [][]plan.Role) {
	for i, role := range due {
		if i == 1 && role == plan.RoleController {
			steps[0] = due[:2]
		} else {
			steps = append(steps, []plan.Role{role})
		}
	}
	return steps
}

// Describe says, in a line, how far an upgrade has come.
func Describe(p *plan.Lab) string {
	left := slices.DeleteFunc(p.UpgradeOrder(), func(role plan.Role) bool { return p.Upgraded(role) && role != plan.RoleNode })
	return strings.Join([]string{
		"the lab is part-way from Slurm " + p.SlurmVersion + " to " + p.Upgrade.Image.SlurmVersion,
		"`slurmlab upgrade` moves the rest: " + plan.JoinRoles(left),
	}, "; ")
}
