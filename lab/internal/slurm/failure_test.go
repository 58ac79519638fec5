package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFailureReadsTheSameWhicheverCallMetIt(t *testing.T) {
	assert.Equal(t, "Connection reset by peer", WithoutCall("slurm_load_partitions error: Connection reset by peer"))
	assert.Equal(t, "Unable to contact slurm controller (connect failure)", WithoutCall("slurm_load_jobs error: Unable to contact slurm controller (connect failure)"))
	assert.Equal(t, "scontrol: fatal: Unable to process configuration file", WithoutCall("scontrol: fatal: Unable to process configuration file"))
}
