package plan

import (
	"cmp"
	"errors"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/sqldump"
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
	if p.Layout < 2 {
		return errors.New("that needs an image that this slurmlab has built, and the lab's is older")
	}
	var users slurm.Conf
	users.Overlay(p.Config.Conf.Slurm)
	cluster, err := contents.Cluster(users.Get("ClusterName"))
	p.Database = &Database{Contents: contents, Path: path, Cluster: cluster}
	return err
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
