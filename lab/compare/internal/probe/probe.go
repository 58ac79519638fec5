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
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare/internal/changes"
	"github.com/slurmlab/slurmlab/lab/compare/internal/outcome"
	"github.com/slurmlab/slurmlab/lab/compare/internal/requests"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Lab is a running lab that takes one request at a time.
type Lab struct {
	plan Plan
	// root is the cluster as root sees it.
	root     *lab.Cluster
	driver   driver
	policy   requests.Policy
	settings changes.Lab
	warnings []string
	// log is the controller's.
	log string
	// countsPastUse is true if some limit does, or a priority that is worked out anew for each job.
	countsPastUse bool
	// inOrder is true if priorities only count the jobs.
	inOrder bool

	busy     sync.Mutex
	answered sync.Map // for askOnce
}

// Start starts the lab. On an error nothing is left behind.
func (p Plan) Start(ctx context.Context) (*Lab, error) {
	c, err := lab.Start(ctx, p.cfg)
	if err != nil {
		return nil, err
	}
	l := &Lab{plan: p, root: c.As("root")}
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(5*time.Minute))
	defer cancel()
	if err := l.setUp(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return l, nil
}

// Close removes the lab.
func (l *Lab) Close() error {
	l.driver.close(nil)
	return l.root.Close()
}

func (l *Lab) run(ctx context.Context, name string, args ...string) (string, error) {
	return l.root.Login().Run(ctx, name, args...)
}

var classicFairShare = regexp.MustCompile(`NO_FAIR_TREE|DEPTH_OBLIVIOUS`)

func (l *Lab) setUp(ctx context.Context) error {
	text, err := l.run(ctx, "scontrol", "show", "config")
	if err != nil {
		return err
	}
	conf := slurm.ParseConfig(text)
	for key, needed := range map[string]string{"SlurmctldParameters": neverPowerUp, "SlurmSchedLogFile": passLog, "SlurmSchedLogLevel": "1"} {
		if !strings.Contains(conf.Get(key), needed) {
			return fmt.Errorf("an included file sets %s, which a comparison must change: set it under conf.slurm", key)
		}
	}
	// A site's own level may hide a script's errors, or cost time.
	l.log = conf.Get("SlurmctldLogFile")
	if _, err := l.run(ctx, "scontrol", "setdebug", "error"); err != nil {
		return err
	}
	if err := l.keepWakerApart(ctx); err != nil {
		return err
	}
	if err := l.readPolicy(ctx, conf); err != nil {
		return err
	}
	l.inOrder = conf.Get("PriorityType") == "priority/basic"
	l.countsPastUse = !l.plan.cfg.NoAccounting && classicFairShare.MatchString(conf.Get("PriorityFlags")) ||
		slices.ContainsFunc(l.policy.Holders, func(h accounts.Holder) bool { return slices.ContainsFunc(h.Limits, accounts.Limit.CountsPastUse) })
	if l.warnings, err = l.root.Warnings(ctx); err != nil {
		return err
	}
	if err := l.addWakerAccount(ctx); err != nil {
		return err
	}
	wake := []string{"--quiet", "--immediate", "--partition=" + waker, "--time=1", "--mem=1M"}
	if !l.plan.cfg.NoAccounting {
		wake = append(wake, "--account="+waker, "--qos="+waker)
	}
	if _, err := l.run(ctx, "salloc", append(wake, "true")...); err != nil {
		l.warnings = append(l.warnings, fmt.Sprintf("each request may take seconds, since the job that wakes the scheduler failed: %v", err))
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	backfill := fmt.Sprint(local.Stretch(2 * time.Second).Seconds())
	l.driver, err = startDriver(context.WithoutCancel(ctx), l.root.Login(), append([]string{conf.Get("StateSaveLocation"), passLog, backfill}, wake...)...)
	return err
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
	account := []string{"account", waker, "Fairshare=0"}
	// A list of QOS would make the lab enforce those of a site that does not.
	if !l.policy.AnyQOS {
		account = append(account, "QOS="+waker, "DefaultQOS="+waker)
	}
	for _, words := range [][]string{{"qos", waker, "UsageFactor=0"}, account, {"user", "root", "Account=" + waker}} {
		if said, err := l.run(ctx, "sacctmgr", append([]string{"--immediate", "add"}, words...)...); err != nil {
			return fmt.Errorf("%w%s", err, message.Indented(said))
		}
	}
	return until(ctx, "the controller to learn of an account", func() (bool, error) {
		known, err := l.run(ctx, "scontrol", "show", "assoc_mgr", "flags=assoc", "accounts="+waker)
		return strings.Contains(known, "Account="+waker+" UserName=root("), err
	})
}

// askOnce is ask for a request that an earlier comparison may have made.
func (l *Lab) askOnce(ctx context.Context, r requests.Request) (outcome.Outcome, error) {
	if known, found := l.answered.Load(r.String()); found {
		return known.(outcome.Outcome), nil
	}
	got, err := l.ask(ctx, r)
	if err == nil {
		l.answered.Store(r.String(), got)
	}
	return got, err
}

// ask submits a request, sees what the scheduler makes of it, and leaves no trace of it.
func (l *Lab) ask(ctx context.Context, r requests.Request) (outcome.Outcome, error) {
	if !l.plan.HasUser(r.User) {
		return outcome.NoSuchUser, nil
	}
	l.busy.Lock()
	defer l.busy.Unlock()
	// sbatch itself tries for two minutes when a request would exceed MaxJobCount.
	limited, cancel := context.WithTimeout(ctx, local.Stretch(3*time.Minute))
	defer cancel()
	answer, err := l.driver.call(limited, append([]string{r.User}, r.Options...), 7)
	if err != nil {
		return outcome.Outcome{}, errors.Join(err, l.root.Health(ctx))
	}
	status, said, secondPassed, shown := answer[0], answer[1], answer[2] != "", answer[3]
	switch {
	case status != "0" && noAnswer.MatchString(said):
		return outcome.Outcome{}, errors.Join(fmt.Errorf("the controller did not answer:%s", message.Indented(said)), l.root.Health(ctx))
	case status != "0":
		return outcome.Refusal(said), nil
	case shown == "":
		return outcome.Outcome{}, fmt.Errorf("sbatch printed no job ID:%s", message.Indented(said))
	case secondPassed && l.countsPastUse:
		if err := l.forgetUse(limited); err != nil {
			return outcome.Outcome{}, err
		}
	}
	return outcome.Read(outcome.Job{Said: jobID.ReplaceAllString(said, ""), Shown: shown, Reason: answer[4], Script: answer[5], Environment: answer[6], InOrder: l.inOrder})
}

var (
	jobID    = regexp.MustCompile(`(?m)^\d+(;\S*)?\n\z`)
	noAnswer = regexp.MustCompile(`submission failed: .*(Socket timed out|Unable to contact slurm controller|Zero Bytes were|Connection (refused|reset)|Unexpected missing socket|standby mode)`)
)

// luaError is the first error of a script in the controller, if there was one. Older Slurm accepts the job, and tells sbatch nothing.
func (l *Lab) luaError(ctx context.Context) (string, error) {
	line, err := l.root.Controller().Run(ctx, "sed", "-En", `/error:.*(job_submit.*lua|\.lua:[0-9]+:)/{s/.*error: //p;q}`, l.log)
	return strings.ReplaceAll(line, "job_submit.site.lua", "job_submit.lua"), err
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
		for _, h := range l.policy.Holders {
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
