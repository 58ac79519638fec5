package plan

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

func TestWhatSlurmDetects(t *testing.T) {
	whole, sliced := config.GPUs{"t4": 2}, config.GPUs{"1g.5gb": 1, "t4": 1}
	found := regexp.MustCompile(`\|/dev/(\w+)\|(MIG|GPU)?`)
	for _, each := range []struct {
		version, gres string
		gpus          config.GPUs
		want          string
	}{
		{"26.05", "", whole, ""},
		{"26.05", "AutoDetect=nvidia", whole, "nvidia0GPU nvidia1GPU"},
		{"24.11", "autodetect = NVIDIA;Name=gpu Type=t4 Count=2", whole, "nvidia0 nvidia1"},
		{"22.05", "AutoDetect=nvidia", whole, ""},
		{"26.05", "AutoDetect=rsmi", whole, ""},
		{"26.05", "# AutoDetect=nvml", whole, ""},
		{"26.05", "NodeName=g[1-2] AutoDetect=off;AutoDetect=nvml", whole, ""},
		{"26.05", "NodeName=g2 AutoDetect=off;AutoDetect=nvml", whole, "nvidia0GPU nvidia1GPU"},
		{"26.05", "AutoDetect=nvml;Name=gpu Type=t4 File=/dev/nvidia0 Cores=0", whole, "nvidia1GPU"},
		{"26.05", "", sliced, "tty0MIG tty1GPU"},
		{"22.05", "AutoDetect=nvml", sliced, "nvidia0MIG nvidia1"},
		{"26.05", "AutoDetect=nvidia", sliced, "nvidia1GPU"},
		{"26.05", "AutoDetect=off", sliced, ""},
	} {
		group := config.NodeGroup{Name: "g", GPUs: each.gpus}
		if each.gres != "" {
			group.Gres = strings.Split(each.gres, ";")
		}
		p := planOf(t, config.Config{Nodes: []config.NodeGroup{group}})
		p.SlurmVersion = each.version
		var got []string
		for _, match := range found.FindAllStringSubmatch(string(p.HostFiles(p.Host("g1", Launch{}))["fake_gpus.conf"].Content), -1) {
			got = append(got, match[1]+match[2])
		}
		assert.Equal(t, each.want, strings.Join(got, " "), "%+v", each)
	}
}

func TestOnlyTheControllerIsToldOfGPUsThatANodeDetects(t *testing.T) {
	p := planOf(t, config.Config{
		Nodes: []config.NodeGroup{{Name: "g", Count: 1, Max: 2, GPUs: config.GPUs{"": 2}, Shards: 1}},
		Conf:  config.Conf{Gres: config.Settings{"AutoDetect": {"nvml"}}},
	})
	assert.Equal(t, "AutoDetect=nvml\nName=shard File=/dev/nvidia1 Count=1\n", p.gresConf(p.Host("g1", Launch{})))
	assert.Equal(t, "AutoDetect=off\nNodeName=g2 Name=gpu File=/dev/nvidia0\nNodeName=g2 Name=gpu File=/dev/nvidia1\n"+
		"NodeName=g2 Name=shard File=/dev/nvidia1 Count=1\n", p.controllerGresConf())
}

func TestAnIncludedGresConfWorksAsItsLinesDo(t *testing.T) {
	const shards = "Name=shard File=/dev/nvidia[0-1] Count=4"
	written := func(common config.Settings, own ...string) (texts []string) {
		p := planOf(t, config.Config{
			Nodes: []config.NodeGroup{{Name: "g", Count: 1, Max: 2, GPUs: config.GPUs{"t4": 2}, Gres: own}}, Conf: config.Conf{Gres: common},
			Files: map[string]config.File{
				"outer.conf": {Content: []byte("include /etc/slurm/d/inner.conf # ours")}, "d/inner.conf": {Content: []byte("AutoDetect=nvml")},
				"/etc/slurm/shards.conf": {Content: []byte(strings.Replace(shards, " ", " \\\n", 1))}, "loop.conf": {Content: []byte("Include loop.conf")},
			},
		})
		p.SetGPUTaken("g1", 1, true)
		host := p.Host("g1", Launch{})
		return []string{p.gresConf(host), p.detectedGPUs(host), p.controllerGresConf()}
	}
	assert.Equal(t, written(nil, "AutoDetect=nvml", shards), written(nil, "Include outer.conf", "Include shards.conf"))
	assert.Equal(t, written(config.Settings{"AutoDetect": {"nvml"}}), written(config.Settings{"Include": {"outer.conf"}}))
	assert.Equal(t, "Include loop.conf\nInclude /opt/other.conf\n", written(nil, "Include loop.conf", "Include /opt/other.conf")[0])
}
