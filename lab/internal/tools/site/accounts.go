package site

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/mention"
)

// maxLabUsers bounds the users that every container must make. The others keep their associations.
const maxLabUsers = 20

var commentOption = regexp.MustCompile(`(?i):Comment=('[^']*'|"[^"]*"|[^:]*)`)

// accounting gives the lab its accounts, QOS, users and Unix groups.
type accounting struct {
	*draft
	layout *layout
	// dump and qosTable are files of the folder, if it has them.
	dump, qosTable string
	// named is what partitions and scripts name.
	named    map[mention.Kind][]named
	mayLogIn map[string]bool // the dump's users whose names a lab can have
}

func (acc *accounting) findFiles() {
	acc.findDump()
	acc.qosTable = acc.findOutput("sacctmgr show qos", isQOSHeader)
	acc.folder.Used[acc.dump], acc.folder.Used[acc.qosTable] = true, true
}

// findDump finds the folder's "sacctmgr dump" file, whatever it is called: of several, the one for the site's cluster.
func (acc *accounting) findDump() {
	var dumps, ofCluster []string
	for _, name := range acc.outputs() {
		if first, found := slurm.ParseDumpLine(cmp.Or(acc.folder.FirstRows(name, 1)...)); found {
			dumps = append(dumps, name)
			if acc.dumpIsOfCluster(name, first) {
				ofCluster = append(ofCluster, name)
			}
		}
	}
	switch {
	case len(dumps) == 1:
		acc.dump = dumps[0]
	case len(ofCluster) == 1:
		acc.dump = ofCluster[0]
	case len(dumps) > 1:
		acc.check(fmt.Errorf("the folder has several sacctmgr dumps, %s: leave only one in it", strings.Join(dumps, " and ")))
	}
}

// dumpIsOfCluster goes by the Cluster line or, where QOS lines come first, by sacctmgr's default file name.
func (acc *accounting) dumpIsOfCluster(name string, first slurm.DumpLine) bool {
	if first.Kind == "cluster" {
		return strings.EqualFold(first.Name, acc.folder.ClusterName)
	}
	return strings.EqualFold(name, acc.folder.ClusterName+".cfg")
}

func (acc *accounting) importAccounts() {
	storage := acc.global.Value("AccountingStorageType") + acc.global.Value("DefaultStorageType")
	switch {
	case acc.dump != "":
		acc.importDump()
	case acc.qosTable != "" || strings.Contains(storage, "slurmdbd") || strings.Contains(storage, "mysql"):
		acc.makeAccounts()
	default:
		acc.doWithoutDatabase()
		// A partition's accounts then bind no job at the site either.
		if slices.ContainsFunc(acc.layout.partitions, func(p *partition) bool {
			return p.settings.Value("AllowAccounts")+p.settings.Value("DenyAccounts") != ""
		}) {
			acc.removeLabDefaults("AccountingStorageEnforce")
		}
		return
	}
	// Unless these are set or removed, the lab enforces limits and counts GPUs as it sees fit.
	keys := []string{"AccountingStorageEnforce"}
	if slices.ContainsFunc(acc.Config.Nodes, func(g lab.NodeGroup) bool { return g.GPUs != nil }) {
		keys = append(keys, "AccountingStorageTRES")
	}
	acc.removeLabDefaults(keys...)
}

func qosNames(list string) []string {
	var names []string
	for _, name := range splitList(strings.ToLower(list)) {
		if name = strings.TrimLeft(name, "+-"); name != "" && name != "all" {
			names = append(names, name)
		}
	}
	return names
}

func (acc *accounting) importDump() {
	var text strings.Builder
	var uses dumpUses
	var accounts []string
	var users []dumpUser
	parent := ""
	for at, raw := range acc.rows(acc.dump) {
		l, isLine := slurm.ParseDumpLine(raw)
		switch {
		case !isLine:
			acc.refuse(at, "expected a line that starts with QOS, Cluster, Parent, Account or User, then \" - \"")
		case l.Kind == "account":
			accounts = append(accounts, strings.ToLower(l.Name))
		case l.Kind == "parent":
			parent = l.Name
		case l.Kind == "user" && l.Name != "root":
			users = append(users, dumpUser{l.Name, parent})
		}
		uses.add(l)
		if acc.release == slurm.V2205 && commentOption.MatchString(raw) {
			raw = commentOption.ReplaceAllString(raw, "")
			acc.reportRepeated("Comment", at, "removed Comment", lacks(acc.release, "option"))
		}
		text.WriteString(raw + "\n")
	}
	at := Place{File: acc.dump}
	acc.Config.Accounts = acc.completeQOS(&uses, at) + text.String() + acc.missingAccounts(accounts, at)
	acc.chooseUsers(users, at)
}

// dumpUses is what the lines of a dump define and need.
type dumpUses struct{ definedQOS, wantedQOS, resources []string }

func (u *dumpUses) add(l slurm.DumpLine) {
	if l.Kind == "qos" {
		u.definedQOS = append(u.definedQOS, strings.ToLower(l.Name))
	}
	u.wantedQOS = appendNew(u.wantedQOS, qosNames(l.Get("QOS")+","+l.Get("DefaultQOS")+","+l.Get("Preempt"))...)
	u.resources = appendNew(u.resources, l.TRES()...)
}

// completeQOS returns the QOS lines that a dump lacks: those of the table, and empty ones for any other that is used.
func (acc *accounting) completeQOS(uses *dumpUses, at Place) (text string) {
	for _, line := range acc.qosLines(uses.definedQOS) {
		l, _ := slurm.ParseDumpLine(line)
		uses.add(l)
		text += line + "\n"
	}
	acc.trackTRES(uses.resources, at, "a limit names it")
	present := append(slices.Clone(uses.definedQOS), "normal")
	missing := acc.toMake(mention.QOS, slices.Concat(present, uses.wantedQOS), len(uses.definedQOS) > 0)
	missing = append(missing, those(uses.wantedQOS, func(name string) bool { return !slices.Contains(present, name) })...)
	if len(missing) == 0 {
		return text
	}
	uses.definedQOS = append(uses.definedQOS, missing...)
	acc.report(at, "made the QOS "+strings.Join(missing, ",")+" with no limits", "no file defines them: put the output of sacctmgr show qos -P in the folder")
	return text + "QOS - '" + strings.Join(missing, "'\nQOS - '") + "'\n"
}

type dumpUser struct{ name, account string }

// chooseUsers gives logins to the dump's users in order, but to one of each account first if they are too many.
func (acc *accounting) chooseUsers(users []dumpUser, at Place) {
	var all, firsts, invalid []string
	seen, hasUser := map[string]bool{}, map[string]bool{}
	for _, user := range users {
		switch {
		case seen[user.name]:
		case naming.User.Check(user.name) != nil:
			invalid = append(invalid, user.name)
		case !hasUser[user.account]:
			hasUser[user.account], firsts = true, append(firsts, user.name)
			fallthrough
		default:
			all, acc.mayLogIn[user.name] = append(all, user.name), true
		}
		seen[user.name] = true
	}
	acc.Config.Users = all
	if len(all) > maxLabUsers {
		acc.Config.Users = appendNew(firsts[:min(len(firsts), maxLabUsers)], all[:maxLabUsers]...)[:maxLabUsers]
		acc.report(at, fmt.Sprintf("gave a login to %d of the %d users", maxLabUsers, len(all)),
			"every container makes each user; the others keep their associations and groups, so add any to users in lab.yaml")
	}
	if len(invalid) > 0 {
		acc.report(at, "gave no login to "+shorten(strings.Join(invalid, ",")), "a lab user cannot have that name")
	}
	if len(all) == 0 {
		account := "root"
		if len(users) > 0 {
			account = cmp.Or(users[0].account, account)
		}
		acc.Config.Accounts += fmt.Sprintf("Parent - '%s'\nUser - 'alice':DefaultAccount='%[1]s'\nUser - 'bob':DefaultAccount='%[1]s'\n", account)
		acc.report(at, "made the users alice and bob, in the account "+shorten(account), "the dump has no user who can log in")
	}
}
