package plan

import (
	_ "embed"
	"iter"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
)

// imageUsers have their associations in the schema that the image's prepare script makes.
var imageUsers = []string{"alice", "bob"}

//go:embed accounts.sh
var accountsScript string

// UserLists joins users for sacctmgr, a list for each command.
func UserLists(users []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for some := range slices.Chunk(users, accounts.UsersPerCommand) {
			if !yield(strings.Join(some, ",")) {
				return
			}
		}
	}
}

// Associations is roughly how many the lab makes when it starts.
func (p *Lab) Associations() int { return len(p.Config.Users) + strings.Count(p.Config.Accounts, "\n") }

// accountsFiles is the script that turns the image's accounts into this lab's before the controller starts.
// The default lab needs none.
func (p *Lab) accountsFiles() filetree.Tree {
	var commands []string
	sacctmgr := func(words ...string) {
		commands = append(commands, shell.Join(append([]string{"sacctmgr", "-i"}, words...)...))
	}
	tree := filetree.Tree{}
	if p.Database != nil {
		return tree
	}
	cluster, present := p.ClusterName(), imageUsers
	// A dump says who has an association: a user who is not in it has none.
	wanted := p.Config.Users
	if p.Config.Accounts != "" {
		wanted = nil
	}
	if cluster != clusterName {
		sacctmgr("delete", "user", strings.Join(imageUsers, ","))
		sacctmgr("delete", "cluster", clusterName)
		sacctmgr("add", "cluster", cluster)
		sacctmgr("add", "account", DefaultAccount)
		present = nil
	}
	if unwanted := Without(present, wanted); len(unwanted) > 0 {
		sacctmgr("delete", "user", strings.Join(unwanted, ","))
	}
	for list := range UserLists(Without(wanted, present)) {
		sacctmgr("add", "user", "name="+list, "account="+DefaultAccount)
	}
	if p.Config.Accounts != "" {
		load := accounts.PlanLoad(p.Config.Accounts, cluster, DefaultAccount)
		commands = append(commands, loadCommands(load, cluster)...)
		tree.Text("accounts.dump", load.File)
	}
	if len(commands) > 0 {
		tree["accounts"] = filetree.File{Content: []byte(accountsScript + strings.Join(commands, "\n") + "\n"), Executable: true}
	}
	return tree
}
