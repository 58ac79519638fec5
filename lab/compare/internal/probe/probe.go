// Package probe asks a real controller what becomes of one request after another, each alone on an idle cluster.
//
// sbatch's answer is only half of that: most limits on resources are checked when the scheduler tries to start the job.
// Slurm runs the scheduler once a second, and when a job's epilog has ended. So after each request a job of root's,
// the waker, begins and ends on a node of its own. It only saves time: where a policy refuses it, the outcomes are the same.
package probe

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Lab is a running lab that takes one request at a time.
type Lab struct {
	Version  lab.Version
	Policy   requests.Policy
	Warnings []string

	plan Plan
	// root is the cluster as root sees it.
	root *lab.Cluster
	// countsPastUse is true if some limit does.
	countsPastUse bool
}

// Start starts the lab. On an error nothing is left behind.
func (p Plan) Start(ctx context.Context) (*Lab, error) {
	c, err := lab.Start(ctx, p.cfg)
	if err != nil {
		return nil, err
	}
	l := &Lab{Version: c.Version(), plan: p, root: c.As("root")}
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(2*time.Minute))
	defer cancel()
	if err := l.setUp(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return l, nil
}

// Close removes the lab.
func (l *Lab) Close() error { return l.root.Close() }

func (l *Lab) run(ctx context.Context, name string, args ...string) (string, error) {
	return l.root.Login().Run(ctx, name, args...)
}

func (l *Lab) setUp(ctx context.Context) error {
	conf, err := l.run(ctx, "scontrol", "show", "config")
	if err != nil {
		return err
	}
	name := slurm.ParseConfig(conf).Get("ClusterName")
	if name == "" || !strings.Contains(conf, neverPowerUp) {
		return errors.New("an included file sets SlurmctldParameters, to which a comparison must add: set it under conf.slurm")
	}
	if err := l.keepWakerApart(ctx); err != nil {
		return err
	}
	if l.Policy, err = l.readPolicy(ctx, name); err != nil {
		return err
	}
	l.countsPastUse = slices.ContainsFunc(l.Policy.Holders, func(h accounts.Holder) bool { return slices.ContainsFunc(h.Limits, accounts.Limit.CountsPastUse) })
	if l.Warnings, err = l.root.Warnings(ctx); err != nil {
		return err
	}
	if err := l.addWakerAccount(ctx); err != nil {
		return err
	}
	if _, err := l.wake(ctx); err != nil {
		l.Warnings = append(l.Warnings, fmt.Sprintf("each request may take seconds, since the job that wakes the scheduler failed: %v", err))
	}
	return ctx.Err()
}

// keepWakerApart takes its node out of the partitions that have Nodes=ALL.
func (l *Lab) keepWakerApart(ctx context.Context) error {
	partitions, err := l.root.Partitions(ctx)
	for _, p := range partitions {
		if at := slices.Index(p.Nodes, wakerNode); at >= 0 && p.Name != waker && err == nil {
			_, err = l.run(ctx, "scontrol", "update", "PartitionName="+p.Name, "Nodes="+slurm.CompressHostList(slices.Delete(p.Nodes, at, at+1)))
		}
	}
	return err
}

// addWakerAccount keeps the waker from counting against the limits of the site's accounts and QOS.
func (l *Lab) addWakerAccount(ctx context.Context) error {
	if l.plan.cfg.NoAccounting {
		return nil
	}
	for _, words := range [][]string{{"qos", waker, "UsageFactor=0"}, {"account", waker, "QOS=" + waker, "DefaultQOS=" + waker}, {"user", "root", "Account=" + waker}} {
		if said, err := l.run(ctx, "sacctmgr", append([]string{"--immediate", "add"}, words...)...); err != nil {
			return fmt.Errorf("%w%s", err, message.Indented(said))
		}
	}
	return until(ctx, "the controller to learn of an account", func() (bool, error) {
		known, err := l.run(ctx, "scontrol", "show", "assoc_mgr", "flags=assoc", "accounts="+waker)
		return strings.Contains(known, "Account="+waker+" UserName=root("), err
	})
}

// ask submits a request, sees what the scheduler makes of it, and leaves no trace of it.
func (l *Lab) ask(ctx context.Context, r requests.Request) (Outcome, error) {
	if !l.plan.HasUser(r.User) {
		return Outcome{State: Refused, Message: "the lab has no such user"}, nil
	}
	// sbatch itself tries for two minutes when a request would exceed MaxJobCount.
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(3*time.Minute))
	defer cancel()
	// The shell only joins the two streams. The request is in its arguments, which it does not read.
	said, err := l.root.As(r.User).Login().Run(ctx, "sh", append([]string{"-c", `exec sbatch --parsable --wrap=true "$@" 2>&1`, "sh"}, r.Options...)...)
	if _, refused := errors.AsType[*lab.ExitError](err); refused {
		if noAnswer.MatchString(said) {
			return Outcome{}, errors.Join(fmt.Errorf("the controller did not answer:%s", message.Indented(said)), l.root.Health(ctx))
		}
		return Outcome{State: Refused, Message: plainMessage(said)}, nil
	} else if err != nil {
		return Outcome{}, err
	}
	id := submitted.FindStringSubmatchIndex(said)
	if id == nil {
		return Outcome{}, fmt.Errorf("sbatch printed no job ID:%s", message.Indented(said))
	}
	job := said[id[2]:id[3]]
	outcome, err := l.decision(ctx, job)
	if err != nil {
		return Outcome{}, err
	}
	outcome.Message = plainMessage(said[:id[0]])
	return outcome, l.forget(ctx, job)
}

var (
	submitted = regexp.MustCompile(`(?m)^(\d+)(;\S*)?\z`)
	noAnswer  = regexp.MustCompile(`submission failed: .*(Socket timed out|Unable to contact slurm controller|Zero Bytes were|Connection (refused|reset)|Unexpected missing socket|standby mode)`)
)

// luaErrors has the first error of job_submit.lua, if there was one. Older Slurm accepts the job, and tells sbatch nothing.
func (l *Lab) luaErrors(ctx context.Context) ([]string, error) {
	line, err := l.root.Controller().Run(ctx, "sed", "-n", "/error:.*job_submit.*lua/{s/.*error: //p;q}", "/var/log/slurm/slurmctld.log")
	if line == "" {
		return nil, err
	}
	return []string{"a Lua script failed: " + line}, err
}

// forget cancels a job, and returns when nothing of it counts any more.
func (l *Lab) forget(ctx context.Context, job string) error {
	if _, err := l.run(ctx, "scancel", "--quiet", job); err != nil {
		return err
	}
	err := until(ctx, "the job to leave the queue", func() (bool, error) {
		left, err := l.run(ctx, "squeue", "--noheader", "--all", "--format=%i")
		return left == "", err
	})
	if err != nil || !l.countsPastUse {
		return err
	}
	return l.forgetUse(ctx)
}

var someUse = regexp.MustCompile(`UsageRaw[^=\s]*=[0.]*[1-9]`)

// forgetUse is for a job that held its nodes as a second passed: on many CPUs that is minutes of a budget.
func (l *Lab) forgetUse(ctx context.Context) error {
	return until(ctx, "past use to be forgotten", func() (bool, error) {
		usage, err := l.run(ctx, "scontrol", "show", "assoc_mgr", "flags=assoc,qos")
		if err != nil || !someUse.MatchString(usage) {
			return true, err
		}
		var everyQOS []string
		for _, h := range l.Policy.Holders {
			if h.QOS != "" {
				everyQOS = append(everyQOS, h.QOS)
			}
		}
		if _, err := l.run(ctx, "sacctmgr", "--immediate", "modify", "account", "root", "set", "RawUsage=0"); err != nil {
			return false, err
		}
		_, err = l.run(ctx, "sacctmgr", "--immediate", "modify", "qos", strings.Join(everyQOS, ","), "set", "RawUsage=0")
		return false, err
	})
}

// until asks again at once, and then less often: the answer is most often milliseconds away.
func until(ctx context.Context, what string, holds func() (bool, error)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, poll.Interval) {
		if done, err := holds(); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		} else if done {
			return nil
		}
		poll.Pause(ctx, pause)
	}
}
