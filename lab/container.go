package lab

import (
	"cmp"
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
)

// A Container is one host of a lab: a container, or a packed part of one. Commands and files on it are those of its Cluster's user.
type Container struct {
	cluster *Cluster
	name    string
}

// Container returns the container with that host name: a node's, or "controller", "backup", "accounting" or "login".
// If the lab has none, the container's methods say so.
func (c *Cluster) Container(name string) *Container { return &Container{c, name} }

// Controller is the container of slurmctld.
func (c *Cluster) Controller() *Container { return c.Container(plan.Controller) }

// Accounting is the container of slurmdbd and MariaDB.
func (c *Cluster) Accounting() *Container { return c.Container(plan.Accounting) }

// Login is the container in which jobs are submitted.
func (c *Cluster) Login() *Container { return c.Container(plan.Login) }

// Name is the container's host name.
func (c *Container) Name() string { return c.name }

// A Role is the job of a container.
type Role string

// The roles. The backup controller has RoleController too.
const (
	RoleController Role = "controller"
	RoleAccounting Role = "accounting"
	RoleLogin      Role = "login"
	RoleNode       Role = "node"
)

// ContainerState says whether a container's processes run.
type ContainerState string

// The states of a container.
const (
	ContainerRunning ContainerState = "running"
	ContainerPaused  ContainerState = "paused"
	ContainerStopped ContainerState = "stopped"
)

// ContainerInfo is the engine's view of a container.
type ContainerInfo struct {
	// Name is the host name.
	Name  string         `json:"name"`
	Role  Role           `json:"role"`
	State ContainerState `json:"state"`
	// Isolated is true between [Container.Isolate] and [Container.Rejoin].
	Isolated bool `json:"isolated"`
	// Packed is true for a host that shares its container with others, under Config.Compact or NodeGroup.PerContainer.
	Packed bool `json:"packed,omitempty"`
	// ID is the engine's ID, which the docker command accepts.
	ID string `json:"id"`
}

// Containers lists the lab's containers: the services, then the nodes.
func (c *Cluster) Containers(ctx context.Context) ([]ContainerInfo, error) {
	hosts, err := c.hosts.List(ctx)
	if err != nil {
		return nil, err
	}
	infos := make([]ContainerInfo, len(hosts))
	for i, h := range hosts {
		infos[i] = ContainerInfo{Name: h.Name, Role: Role(h.Role), State: ContainerState(h.State), Isolated: h.Isolated, Packed: h.Packed(), ID: h.ID}
	}
	return infos, nil
}

// runWatched is run for a command of the user's choice, which may set a limit or meet one.
func (c *Container) runWatched(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
	if err := c.cluster.limits.Before(ctx, c.cluster.plan(), argv); err != nil {
		return nil, err
	}
	out, err := c.run(ctx, stdin, argv...)
	return out, cmp.Or(c.cluster.limits.After(ctx, c.cluster.plan(), argv), err)
}

// run runs a short command as the cluster's user, in /shared.
func (c *Container) run(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
	if err := c.cluster.plan().CheckCurrent(); err != nil {
		return nil, err
	}
	return c.cluster.hosts.Run(ctx, c.name, session.Request{User: c.cluster.userName(), Dir: config.SharedFolder, Argv: argv, Stdin: stdin})
}
