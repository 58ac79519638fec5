package site

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASiteWithAnOCIConfGetsContainers(t *testing.T) {
	site := files{"slurm.conf": oneNode}
	config, _ := site.imported(t, "testing")
	assert.False(t, config.Containers)
	assert.NotContains(t, config.Conf.Slurm, "LaunchParameters")

	site["oci.conf"] = `RunTimeRun="/opt/site/runc run %j"`
	config, report := site.imported(t, "testing")
	assert.True(t, config.Containers)
	assert.NotContains(t, config.Files, "oci.conf")
	assert.Contains(t, report, "oci.conf: set containers: true")
	assert.NotContains(t, report, "not copied")
	// salloc takes --container only where the site's does.
	assert.Contains(t, config.Conf.Slurm, "LaunchParameters")
	assert.Empty(t, config.Conf.Slurm["LaunchParameters"])

	site["oci.conf"] = `RunTimeRun="/opt/site/crun run %j"`
	changed, _ := site.imported(t, "testing")
	assert.NotEqual(t, config, changed, "a comparison would find no change")
}
