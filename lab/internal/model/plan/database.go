package plan

import (
	"cmp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/sqldump"
)

// A Database is the SQL dump that a lab starts from.
type Database struct {
	sqldump.Contents
	// Path is on the user's machine.
	Path string `json:"path"`
	// Cluster is the one of its clusters that the lab is.
	Cluster string `json:"cluster"`
}

// StartFrom has a new lab take the place of the dump's cluster.
func (p *Lab) StartFrom(path string, contents sqldump.Contents) error {
	var users slurm.Conf
	users.Overlay(p.Config.Conf.Slurm)
	cluster, err := contents.Cluster(users.Get("ClusterName"))
	p.Database = &Database{Contents: contents, Path: path, Cluster: cluster}
	return err
}

// ClusterName is as Slurm and its database have it: in lower case, however slurm.conf spells it.
func (p *Lab) ClusterName() string {
	return strings.ToLower(strings.Trim(p.SlurmSettings().Get("ClusterName"), `"`))
}

// Protocol is the number that the lab's Slurm writes in the database as a cluster's version.
// It was 38 in 22.05 and 39 in 23.02, and has gone up by one with each release since, in May and November.
func (p *Lab) Protocol() int {
	year, month, _ := slurm.VersionOf(p.SlurmVersion).Numbers() // The image's label was checked when the lab was made.
	return max(38, 39+2*(year-23)+month/11)
}

func (p *Lab) ownClusterName() string {
	if p.Database != nil {
		return p.Database.Cluster
	}
	return clusterName
}

// DatabaseName is that of slurmdbd's.
func (p *Lab) DatabaseName() string {
	return cmp.Or(p.SlurmdbdSettings().Get("StorageLoc"), "slurm_acct_db")
}
