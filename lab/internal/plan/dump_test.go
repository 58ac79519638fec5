package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitDump(t *testing.T) {
	commands, loadable := splitDump("QOS - 'a':Preempt='b':Priority=3\nQOS - 'b'\nQOS - 'c'\nQOS - 'normal':Priority=1\nCluster - 'x':GrpTRES=gres/gpu=2")
	require.Len(t, commands, 5)
	assert.Contains(t, commands[0], "tres_table")
	assert.Equal(t, "sacctmgr -i add qos b,c\nsacctmgr -i add qos a Priority=3\nsacctmgr -i modify qos a set Preempt=b\nsacctmgr -i modify qos normal set Priority=1",
		strings.ReplaceAll(strings.Join(commands[1:], "\n"), "'", ""))
	assert.True(t, strings.HasSuffix(loadable, "\n# QOS - 'normal':Priority=1\nCluster - 'x':GrpTRES=gres/gpu=2"), loadable)
}
