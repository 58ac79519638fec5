// Package compose writes a lab's containers as a Compose project.
package compose

import (
	"fmt"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// A Project is a lab as Compose runs it.
type Project struct {
	// Slurm is the release that the plan was made for, such as "26.05".
	Slurm string
	// Containers end with one that the others can do without at first: a node.
	Containers []platform.Container
	Subnet     netip.Prefix
	Isolated   bool
	// Plan is mounted read-only at PlanTarget in every container.
	Plan       filetree.Tree
	PlanTarget string
	// Ready is a command that succeeds on the host Login once that takes jobs.
	Login string
	Ready []string
	// NeedsEveryNode is set if Ready does. A service of its own then waits for it, in the last node's place.
	NeedsEveryNode bool
	Image          Image
}

// These types are the part of the Compose specification that docker-compose 1.29 knows too.
type service struct {
	Image           string                `yaml:"image"`
	Build           *build                `yaml:"build,omitempty"`
	Hostname        string                `yaml:"hostname"`
	Entrypoint      []string              `yaml:"entrypoint,omitempty,flow"`
	Command         []string              `yaml:"command,flow"`
	Init            bool                  `yaml:"init"`
	DependsOn       map[string]dependency `yaml:"depends_on,omitempty,flow"`
	Healthcheck     *healthcheck          `yaml:"healthcheck,omitempty"`
	Networks        map[string]attachment `yaml:"networks,omitempty,flow"`
	NetworkMode     string                `yaml:"network_mode,omitempty"`
	Ports           []string              `yaml:"ports,omitempty"`
	Tmpfs           []string              `yaml:"tmpfs,omitempty"`
	Ulimits         map[string]int64      `yaml:"ulimits,omitempty,flow"`
	Volumes         []mount               `yaml:"volumes,omitempty"`
	Capabilities    []string              `yaml:"cap_add,omitempty,flow"`
	SecurityOptions []string              `yaml:"security_opt,omitempty,flow"`
	DeviceRules     []string              `yaml:"device_cgroup_rules,omitempty,flow"`
}

type dependency struct {
	Condition string `yaml:"condition"`
}

type healthcheck struct {
	Test        []string `yaml:"test"`
	Interval    string   `yaml:"interval,omitempty"`
	StartPeriod string   `yaml:"start_period,omitempty"`
}

type attachment struct {
	Address string `yaml:"ipv4_address"`
}

type mount struct {
	Type     string          `yaml:"type"`
	Source   string          `yaml:"source"`
	Target   string          `yaml:"target"`
	ReadOnly bool            `yaml:"read_only,omitempty"`
	Volume   map[string]bool `yaml:"volume,omitempty,flow"`
}

// MarshalYAML puts a mount on one line.
func (m mount) MarshalYAML() ([]byte, error) {
	type plain mount
	return yaml.MarshalWithOptions(plain(m), yaml.Flow(true))
}

type network struct {
	Internal bool              `yaml:"internal,omitempty"`
	Options  map[string]string `yaml:"driver_opts,omitempty"`
	IPAM     struct {
		Config []addressPool `yaml:"config"`
	} `yaml:"ipam"`
}

type addressPool struct {
	Subnet string `yaml:"subnet"`
}

const (
	networkName = "lab"
	// mark begins the files that slurmlab compose makes for people to read.
	mark = "# Written by `slurmlab compose`"
)

func (p Project) file() ([]byte, error) {
	var lab network
	lab.Internal, lab.IPAM.Config = p.Isolated, []addressPool{{p.Subnet.String()}}
	if p.Isolated {
		lab.Options = engine.IsolatedOptions()
	}
	document := struct {
		Services yaml.MapSlice       `yaml:"services"`
		Networks map[string]network  `yaml:"networks"`
		Volumes  map[string]struct{} `yaml:"volumes"`
	}{Networks: map[string]network{networkName: lab}, Volumes: map[string]struct{}{}}

	volumes := volumeNames{}
	for _, spec := range p.Containers {
		s := p.service(spec)
		s.Volumes = p.mounts(spec, volumes)
		document.Services = append(document.Services, yaml.MapItem{Key: spec.Hostname, Value: s})
	}
	if p.NeedsEveryNode {
		document.Services = append(document.Services, yaml.MapItem{Key: "slurmlab.ready", Value: service{
			Image: variable(imageVariable, p.Image.name()), Hostname: "ready", Entrypoint: []string{"sleep"}, Command: []string{"infinity"}, Init: true,
			DependsOn: map[string]dependency{p.Login: {"service_healthy"}}, Healthcheck: &healthcheck{Test: []string{"NONE"}}, NetworkMode: "none",
		}})
	}
	for _, name := range volumes {
		document.Volumes[name] = struct{}{}
	}
	body, err := yaml.MarshalWithOptions(document, yaml.IndentSequence(true))
	header := mark + " for Slurm " + p.Slurm + `. Change the lab.yaml and write it again, rather than edit it.
#
#   docker compose up -d
#   docker compose exec -u USER -w /shared login bash
#   docker compose down -v
`
	return append([]byte(header), body...), err
}

// service leaves out the spec's name and labels: the lab belongs to Compose, and slurmlab's commands must not take it for theirs.
func (p Project) service(spec platform.Container) service {
	s := service{
		Image: variable(imageVariable, p.Image.name()), Hostname: spec.Hostname, Command: spec.Command,
		Networks:     map[string]attachment{networkName: {spec.Address.String()}},
		Capabilities: spec.Privileges.Capabilities, SecurityOptions: spec.Privileges.SecurityOptions, DeviceRules: spec.Privileges.DeviceRules,
	}
	if len(spec.Privileges.SystemCalls) > 0 {
		s.SecurityOptions = slices.Concat(s.SecurityOptions, []string{"seccomp=" + seccompFile})
	}
	for _, target := range slices.Sorted(maps.Keys(spec.Tmpfs)) {
		s.Tmpfs = append(s.Tmpfs, literal(target+":"+spec.Tmpfs[target]))
	}
	if spec.OpenFiles != 0 {
		s.Ulimits = map[string]int64{"nofile": spec.OpenFiles}
	}
	for _, port := range spec.Ports {
		s.Ports = append(s.Ports, fmt.Sprintf("127.0.0.1::%d", port.Inside))
	}
	s.Healthcheck = &healthcheck{Test: []string{"NONE"}} // The image's own is for "docker run".
	if spec.Hostname == p.Login {
		s.Healthcheck = &healthcheck{Test: []string{"CMD"}, Interval: "2s", StartPeriod: "2m"}
		for _, word := range p.Ready {
			s.Healthcheck.Test = append(s.Healthcheck.Test, literal(word))
		}
	}
	switch first, last := p.Containers[0].Hostname, p.Containers[len(p.Containers)-1].Hostname; {
	case spec.Hostname == first:
		// Only one service builds, since builds of one tag side by side can fail.
		s.Build = p.Image.build()
	case spec.Hostname == last && !p.NeedsEveryNode:
		// This makes "up -d" wait for the lab, also where Compose has no --wait.
		s.DependsOn = map[string]dependency{p.Login: {"service_healthy"}}
	default:
		s.DependsOn = map[string]dependency{first: {"service_started"}}
	}
	return s
}

func (p Project) mounts(spec platform.Container, volumes volumeNames) []mount {
	var mounts []mount
	for _, m := range spec.Mounts {
		mounts = append(mounts, mount{Type: "volume", Source: volumes.of(m), Target: literal(m.Target), Volume: map[string]bool{"nocopy": true}})
	}
	return append(mounts, mount{Type: "bind", Source: "./" + planFolder, Target: p.PlanTarget, ReadOnly: true})
}

// volumeNames maps the plan's names for volumes, which hold the lab's ID, to readable ones.
type volumeNames map[string]string

var notInVolumeName = regexp.MustCompile(`[^A-Za-z0-9]`)

func (v volumeNames) of(m platform.Mount) string {
	if v[m.Volume] == "" {
		v[m.Volume] = fmt.Sprintf("%d-%s", len(v), notInVolumeName.ReplaceAllString(path.Base(m.Target), "_"))
	}
	return v[m.Volume]
}

// literal keeps Compose from reading a variable in text.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func variable(name, fallback string) string { return "${" + name + ":-" + literal(fallback) + "}" }
