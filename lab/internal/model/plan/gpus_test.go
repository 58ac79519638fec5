package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWithoutGPUs(t *testing.T) {
	const conf = "AutoDetect=off\nName=gpu Type=a file=/dev/tty[0-2] Count=3\nName=gpu Type=b File=/dev/tty10\n"
	assert.Equal(t, conf, withoutGPUs(conf, nil))
	assert.Equal(t, "AutoDetect=off\nName=gpu Type=a File=/dev/tty[0,2]\nName=gpu Type=b File=/dev/tty10\n", withoutGPUs(conf, []int{1}))
	assert.Equal(t, "AutoDetect=off\nName=gpu Type=a File=/dev/tty1\n", withoutGPUs(conf, []int{10, 0, 2}))
	assert.Equal(t, "Name=shard File=/dev/tty1,/dev/null Count=8\n", withoutGPUs("Name=shard File=/dev/tty[0-1] Count=8\n", []int{0}))
}
