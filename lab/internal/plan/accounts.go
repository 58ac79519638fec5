package plan

import (
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/shell"
)

// imageUsers have their associations in the schema that the image's prepare script makes.
var imageUsers = []string{"alice", "bob"}

// accountsFiles is the script that turns the image's accounts into this lab's before the controller starts.
// The default lab needs none.
func (p *Lab) accountsFiles() filetree.Tree {
	var commands []string
	sacctmgr := func(words ...string) {
		commands = append(commands, shell.Join(append([]string{"sacctmgr", "-i"}, words...)...))
	}
	tree := filetree.Tree{}
	cluster, present := p.SlurmSettings().Get("ClusterName"), imageUsers
	// A dump says who has an association: a user who is not in it has none.
	wanted := p.Config.Users
	if p.Config.Accounts != "" {
		wanted = nil
	}
	if !strings.EqualFold(cluster, clusterName) {
		sacctmgr("delete", "user", strings.Join(imageUsers, ","))
		sacctmgr("delete", "cluster", clusterName)
		sacctmgr("add", "cluster", cluster)
		sacctmgr("add", "account", DefaultAccount)
		present = nil
	}
	if unwanted := Without(present, wanted); len(unwanted) > 0 {
		sacctmgr("delete", "user", strings.Join(unwanted, ","))
	}
	if missing := Without(wanted, present); len(missing) > 0 {
		sacctmgr("add", "user", strings.Join(missing, ","), "account="+DefaultAccount)
	}
	if p.Config.Accounts != "" {
		first, loadable := splitDump(p.Config.Accounts)
		commands = append(commands, first...)
		tree.Text("accounts.dump", loadable)
		sacctmgr("load", "file="+PlanDir+"/hosts/accounting/accounts.dump", "cluster="+cluster)
	}
	if len(commands) > 0 {
		tree["accounts"] = filetree.File{Content: []byte("#!/bin/bash\nset -e\n" + strings.Join(commands, "\n") + "\n"), Executable: true}
	}
	return tree
}
