// Package change holds the procedures that change a lab. Each is a list of steps, runs under the lock, and is given
// the plan as it was read there. One of several steps leaves a note first, by which the next change finishes or undoes it.
package change

import (
	"context"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/limits"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// A Lab is what a procedure acts through. It has no methods, and keeps no plan.
type Lab struct {
	Hosts  Hosts
	Volume Volume
	Watch  Watch
	Slurm  Slurm
	// Changed is called after each change, still under the lock, to have the autoscaler look.
	Changed func(context.Context) error
}

// Hosts are the lab's machines. *hosts.Set describes the methods.
type Hosts interface {
	Engine() platform.Engine
	AtOnce() int
	List(context.Context) ([]observed.Host, error)
	Containers(context.Context) ([]observed.Host, error)
	Find(ctx context.Context, name string) (observed.Host, error)
	CheckStart(context.Context) error
	CheckFolders(context.Context) error
	QueryHost(context.Context) (string, error)
	RootOn(ctx context.Context, host string, argv ...string) ([]byte, error)

	Prepare(context.Context, *plan.Lab) error
	Make(ctx context.Context, p *plan.Lab, containers []plan.Container, firstPlan []byte) error
	Restore(ctx context.Context, planFile string) error
	Remove(ctx context.Context, names ...string) error
	RemoveContainers(ctx context.Context, unwanted func(name string) bool) error
	RemoveAll(context.Context) error
	MigrateImage(context.Context, plan.Image) (_ plan.Image, scripts []byte, err error)
	MigrateContainer(ctx context.Context, h observed.Host, scripts []byte) error

	Start(context.Context, observed.Host) error
	Stop(context.Context, observed.Host) error
	Kill(context.Context, observed.Host) error
	Pause(context.Context, observed.Host) error
	Resume(context.Context, observed.Host) error
	Isolate(context.Context, *plan.Lab, observed.Host) error
	Rejoin(context.Context, *plan.Lab, observed.Host) error
}

// Volume is what the lab stores, and the image's scripts. *volume.Volume describes the methods.
type Volume interface {
	Lock(context.Context) (unlock func(), err error)
	Busy() local.Lease
	Autoscaler() local.Lease
	Read(context.Context) (observed.Stored, error)
	ReadAll(context.Context) (observed.Stored, error)
	Begin(context.Context, observed.Change, *update.Update) error
	UnfinishedUpdate(context.Context) (*update.Update, error)
	End(context.Context) error
	AddEvent(ctx context.Context, kind, host, detail string) error
	AddOwnEvent(ctx context.Context, kind, host string) error
	LatestSpecs(context.Context, []elastic.Launch) (map[string]config.NodeGroup, error)

	Write(context.Context, *plan.Lab, ...plan.Host) error
	WriteMigrated(context.Context, *plan.Lab) error
	WriteHosts(context.Context, *plan.Lab, ...plan.Host) error
	Forget(ctx context.Context, hosts ...string) error
	Sync(context.Context, volume.Extent) error
	SyncOn(ctx context.Context, host string, what volume.Extent) error

	WriteNext(ctx context.Context, p *plan.Lab, halting []observed.Host) error
	Halt(context.Context, []observed.Host) error
	NextInPlace(context.Context, *plan.Lab) error
	DropNext(context.Context) (waits bool, err error)

	SaveCopies(ctx context.Context, folders []string) error
	RestoreCopies(ctx context.Context, hosts, folders []string) error
	DropCopies(context.Context) error

	Control(ctx context.Context, verb volume.Verb, host, daemon string) error
	DoWithoutController(ctx context.Context, node string) error
	KeepPartitions(context.Context) error
	MendState(ctx context.Context, host string)
	PlaceGPUs(ctx context.Context, node string) error
	LostJobs(ctx context.Context, node string, since map[string]time.Time) ([]string, error)
	JudgeProgram(ctx context.Context, path string, replaced bool) (string, error)

	Accounts(context.Context, *plan.Lab) (accounts.Database, error)
	LoadDatabase(context.Context, *plan.Lab) error
	NoteSiteUsers(ctx context.Context, names []string) error
	Reserve(context.Context, volume.Reserving) (warnings []string, err error)
}

// Watch looks and waits. watch.Watcher describes the methods.
type Watch interface {
	Runs(ctx context.Context, host string, daemons ...string) bool
	WhyNotAsk(ctx context.Context, daemon string) error
	Observe(context.Context) (observed.Lab, error)
	ObserveForUpdate(context.Context) (update.Found, error)
	LiveJobs(context.Context) ([]update.Job, error)
	Limits(context.Context, *plan.Lab) (limits.Found, error)
	Queued(context.Context) []limits.Submission
	Submitted(context.Context) []limits.Submission

	AnyDeath(context.Context) error
	UnlessDead(context.Context, func(context.Context) error) error
	PreferDeath(context.Context, error) error

	Wait(ctx context.Context, what string, logs watch.Logs, condition watch.Condition) error
	GaveUp(ctx context.Context, what string, last error, logs watch.Logs) error
	AwaitFirstStarts(context.Context, *plan.Lab, progress.Steps) error
	AwaitTheRest(context.Context, *plan.Lab) error
	AwaitServing(ctx context.Context, p *plan.Lab, host string, daemons ...string) error
	AwaitNodes(ctx context.Context, p *plan.Lab, names ...string) error
	AwaitRegistered(ctx context.Context, p *plan.Lab, names []string, since time.Time) error
	CountJoins(context.Context, *plan.Lab, progress.Steps) (stop func())
}

// Slurm takes questions and orders. *slurm.Client describes the methods.
type Slurm interface {
	Jobs(ctx context.Context, ids ...string) ([]slurm.Job, error)
	EndLost(context.Context, slurm.Job) error
	PolledNodes(context.Context) ([]slurm.Node, error)
	PolledNode(ctx context.Context, name string) (slurm.Node, error)
	UpdateNodes(ctx context.Context, names []string, settings ...string) error
	DeleteNode(ctx context.Context, name string) error
	Sacctmgr(ctx context.Context, words ...string) error
	Accounts(context.Context) ([]string, error)
	MembersOf(ctx context.Context, account string) ([]string, error)
	KnownAccounts(context.Context) (string, error)
	HasAssociation(ctx context.Context, account, user string) error
}
