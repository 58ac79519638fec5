package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/session"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Container is one container of a lab. Commands and files on it are those of its Cluster's user.
type Container struct {
	cluster *Cluster
	name    string
}

// Container returns the container with that host name: a node's, or "controller", "backup", "accounting" or "login".
// If the lab has none, the container's methods say so.
func (c *Cluster) Container(name string) *Container { return &Container{c, name} }

// Controller is the container of slurmctld.
func (c *Cluster) Controller() *Container { return c.Container(controllerHost) }

// Accounting is the container of slurmdbd and MariaDB.
func (c *Cluster) Accounting() *Container { return c.Container(accountingHost) }

// Login is the container in which jobs are submitted.
func (c *Cluster) Login() *Container { return c.Container(loginHost) }

// Name is the container's host name.
func (c *Container) Name() string { return c.name }

func (c *Container) engineName() string { return c.cluster.blueprint().containerName(c.name) }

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
	// ID is the engine's ID, which the docker command accepts.
	ID string `json:"id"`

	exited        bool
	publishedPort int
}

// Containers lists the lab's containers: the services, then the nodes.
func (c *Cluster) Containers(ctx context.Context) ([]ContainerInfo, error) { return c.containers(ctx) }

func (c *core) containers(ctx context.Context) ([]ContainerInfo, error) {
	found, err := c.engine.Containers(ctx, c.blueprint().selector())
	if err != nil {
		return nil, err
	}
	infos := make([]ContainerInfo, len(found))
	for i, each := range found {
		infos[i] = ContainerInfo{
			Name: each.Labels[labelHost], Role: Role(each.Labels[labelRole]), State: ContainerStopped,
			Isolated: !each.Connected, ID: each.ID, exited: each.Exited, publishedPort: each.PublishedPort,
		}
		if each.Paused {
			infos[i].State = ContainerPaused
		} else if each.Running {
			infos[i].State = ContainerRunning
		}
	}
	roles := []Role{RoleController, RoleAccounting, RoleLogin, RoleNode}
	slices.SortFunc(infos, func(a, b ContainerInfo) int {
		return cmp.Or(slices.Index(roles, a.Role)-slices.Index(roles, b.Role), len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return infos, nil
}

func (c *core) container(ctx context.Context, name string) (ContainerInfo, error) {
	containers, err := c.containers(ctx)
	if err != nil {
		return ContainerInfo{}, err
	}
	var names []string
	for _, each := range containers {
		if each.Name == name {
			return each, nil
		}
		names = append(names, each.Name)
	}
	if len(names) == 0 {
		return ContainerInfo{}, fmt.Errorf("%w: %s was removed", ErrNoLab, c.blueprint().Name)
	}
	return ContainerInfo{}, fmt.Errorf("the lab has no container %.80q, only %s", name, slurm.CompressHostList(names))
}

// run runs a short command as the cluster's user, in /shared.
func (c *Container) run(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
	return c.cluster.runOn(ctx, c.name, session.Request{User: c.cluster.userName(), Dir: sharedDir, Argv: argv, Stdin: stdin})
}
