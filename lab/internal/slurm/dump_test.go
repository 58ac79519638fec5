package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseDumpLine(t *testing.T) {
	l, ok := ParseDumpLine(`Account - 'phys':Description='a: #1':GrpTRES=cpu=4,gres/gpu=2:MaxTRESPerJob='gres/gpu:t4=1':QOS+=long # old`)
	require.True(t, ok)
	assert.Equal(t, DumpLine{"account", "phys", []string{
		"Description=a: #1", "GrpTRES=cpu=4,gres/gpu=2", "MaxTRESPerJob=gres/gpu:t4=1", "QOS+=long",
	}}, l)
	assert.Equal(t, "long", l.Get("qos"))
	assert.Equal(t, []string{"gres/gpu", "gres/gpu:t4"}, l.TRES())

	for _, text := range []string{"", "# User - 'a'", "User=a", "User - :"} {
		_, ok := ParseDumpLine(text)
		assert.False(t, ok, text)
	}
}
