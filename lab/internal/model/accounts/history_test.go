package accounts

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The rows are from Slurm 26.05, less some columns that are NULL.
func TestHistoryTellsLimitsFromOtherChanges(t *testing.T) {
	for row, isLimit := range map[string]bool{
		"Add Associations|mod_time=7, acct='free', shares=5, grp_jobs=NULL, max_jobs=NULL, priority=NULL, qos='', delta_qos=''": false,
		"Add Associations|mod_time=7, acct='p', shares=1, grp_wall=NULL, max_jobs=2, max_jobs_accrue=NULL":                      true,
		"Add Associations|mod_time=7, acct='p', user='bob', def_qos_id=NULL, max_tres_pj='1=1', qos=''":                         true,
		"Add QOS|mod_time=7, description='max_jobs=3', grace_time=0, usage_factor=1.000000, limit_factor=NULL":                  false,
		"Add QOS|mod_time=7, description='s', max_wall_duration_per_job=5, preempt_exempt_time=NULL":                            true,
		"Modify QOS|max_wall_duration_per_job=NULL":                                                                             false,
		"Modify QOS|grp_tres = if (id=4, '1=2', grp_tres)":                                                                      true,
		"Modify QOS|grp_tres = if (id=4, '', grp_tres)":                                                                         false,
		"Modify Associations|max_jobs=0":                                                                                        true,
	} {
		want := History{Changes: []int64{7}}
		if isLimit {
			want.FirstLimit = 7
		}
		assert.Equal(t, want, ReadHistory("7|"+row+"\n9|Modify Clusters|control_port=6817, flags=128\n"), row)
	}
}
