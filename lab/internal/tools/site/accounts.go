package site

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/base/textfile"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// maxLabUsers bounds the users that every container must make. The others keep their associations.
const maxLabUsers = 20

var commentOption = regexp.MustCompile(`(?i):Comment=('[^']*'|"[^"]*"|[^:]*)`)

// findDump returns the folder's "sacctmgr dump" file, whatever it is called: of several, the one for the site's cluster.
func (im *importer) findDump() (string, error) {
	var dumps, ofCluster []string
	for _, name := range im.folder.names {
		if im.folder.used[name] || name == "slurmdbd.conf" || strings.HasSuffix(name, ".key") {
			continue
		}
		first, found := im.firstDumpLine(name)
		if found {
			dumps = append(dumps, name)
		}
		if found && im.dumpIsOfCluster(name, first) {
			ofCluster = append(ofCluster, name)
		}
	}
	switch {
	case len(dumps) == 0:
		return "", nil
	case len(dumps) == 1:
		return dumps[0], nil
	case len(ofCluster) == 1:
		return ofCluster[0], nil
	}
	return "", fmt.Errorf("the folder has several sacctmgr dumps, %s: leave only one in it", strings.Join(dumps, " and "))
}

// firstDumpLine reads the first line that is not a comment as a line of a dump.
func (im *importer) firstDumpLine(name string) (slurm.DumpLine, bool) {
	data := im.folder.head(name)
	head, err := textfile.Decode(data)
	if err != nil {
		head = strings.ReplaceAll(string(data), "\x00", "") // Such a dump must be refused, and not passed over.
	}
	for text := range strings.SplitSeq(head, "\n") {
		if text = strings.TrimSpace(text); text != "" && text[0] != '#' {
			return slurm.ParseDumpLine(text)
		}
	}
	return slurm.DumpLine{}, false
}

// dumpIsOfCluster goes by the Cluster line or, where QOS lines come first, by sacctmgr's default file name.
func (im *importer) dumpIsOfCluster(name string, first slurm.DumpLine) bool {
	if first.Kind == "cluster" {
		return strings.EqualFold(first.Name, im.folder.clusterName)
	}
	return strings.EqualFold(name, im.folder.clusterName+".cfg")
}

func (im *importer) importAccounts(dump string, global line) error {
	storage := global.value("AccountingStorageType") + global.value("DefaultStorageType")
	switch {
	case dump != "":
		if err := im.importDump(dump); err != nil {
			return err
		}
	case strings.Contains(storage, "slurmdbd") || strings.Contains(storage, "mysql"):
		im.makeAccounts()
	default:
		im.doWithoutDatabase(global)
		// A partition's accounts then bind no job at the site either.
		if slices.ContainsFunc(im.partitions, func(p *partition) bool {
			return p.settings.value("AllowAccounts")+p.settings.value("DenyAccounts") != ""
		}) {
			im.removeLabDefaults("AccountingStorageEnforce")
		}
		return nil
	}
	// Unless these are set or removed, the lab enforces limits and counts GPUs as it sees fit.
	keys := []string{"AccountingStorageEnforce"}
	if slices.ContainsFunc(im.Config.Nodes, func(g lab.NodeGroup) bool { return g.GPUs != nil }) {
		keys = append(keys, "AccountingStorageTRES")
	}
	im.removeLabDefaults(keys...)
	return nil
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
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

func (im *importer) importDump(name string) error {
	whole, err := im.folder.readText(name)
	if err != nil {
		return err
	}
	var text strings.Builder
	var defined, wanted, accounts, tres []string
	var users []dumpUser
	parent := ""
	for i, raw := range strings.Split(strings.ToValidUTF8(whole, "?"), "\n") {
		if raw = strings.TrimSpace(raw); raw == "" || raw[0] == '#' {
			continue
		}
		l, isLine := slurm.ParseDumpLine(raw)
		switch {
		case !isLine:
			return Place{name, i + 1}.errorf("expected a line that starts with QOS, Cluster, Parent, Account or User, then \" - \"")
		case l.Kind == "qos":
			defined = append(defined, strings.ToLower(l.Name))
		case l.Kind == "account":
			accounts = append(accounts, strings.ToLower(l.Name))
		case l.Kind == "parent":
			parent = l.Name
		case l.Kind == "user" && l.Name != "root":
			users = append(users, dumpUser{l.Name, parent})
		}
		wanted = appendNew(wanted, qosNames(l.Get("QOS")+","+l.Get("DefaultQOS")+","+l.Get("Preempt"))...)
		tres = appendNew(tres, l.TRES()...)
		if im.release == slurm.V2205 && commentOption.MatchString(raw) {
			raw = commentOption.ReplaceAllString(raw, "")
			im.reportRepeated("Comment", Place{name, i + 1}, "removed Comment", lacks(im.release, "option"))
		}
		text.WriteString(raw + "\n")
	}
	at := Place{File: name}
	wanted = append(im.toMake("QOS", im.namedQOS, slices.Concat(defined, wanted, []string{"normal"}), len(defined) > 0), wanted...)
	im.Config.Accounts = im.missingQOS(wanted, defined, at) + text.String() + im.missingAccounts(accounts, at)
	im.trackTRES(tres, at, "a limit names it")
	im.chooseUsers(users, at)
	return nil
}

// missingQOS returns dump lines for the QOS that are used and not defined.
func (im *importer) missingQOS(wanted, defined []string, at Place) string {
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return name == "normal" || slices.Contains(defined, name) })
	if len(missing) == 0 {
		return ""
	}
	im.report(at, "made the QOS "+strings.Join(missing, ",")+" with no limits",
		"no dump defines them (sacctmgr writes QOS from Slurm 25.05 on): add their limits to the QOS lines of "+accountsFile)
	return "QOS - '" + strings.Join(missing, "'\nQOS - '") + "'\n"
}

// trackTRES adds resources to those that the controller counts.
func (im *importer) trackTRES(names []string, at Place, why string) {
	const key = "AccountingStorageTRES"
	tracked := splitList(strings.Join(im.Config.Conf.Slurm[key], ","))
	for _, name := range names {
		if !slices.ContainsFunc(tracked, func(other string) bool { return strings.EqualFold(other, name) }) {
			tracked = append(tracked, name)
			im.Config.Conf.Slurm[key] = []string{strings.Join(tracked, ",")}
			im.report(at, "added "+name+" to "+key, why)
		}
	}
}

type dumpUser struct{ name, account string }

// chooseUsers gives logins to the dump's users in order, but to one of each account first if they are too many.
func (im *importer) chooseUsers(users []dumpUser, at Place) {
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
			all, im.mayLogIn[user.name] = append(all, user.name), true
		}
		seen[user.name] = true
	}
	im.Config.Users = all
	if len(all) > maxLabUsers {
		im.Config.Users = appendNew(firsts[:min(len(firsts), maxLabUsers)], all[:maxLabUsers]...)[:maxLabUsers]
		im.report(at, fmt.Sprintf("gave a login to %d of the %d users", maxLabUsers, len(all)),
			"every container makes each user; the others keep their associations, so add any to users in lab.yaml")
	}
	if len(invalid) > 0 {
		im.report(at, "gave no login to "+shorten(strings.Join(invalid, ",")), "a lab user cannot have that name")
	}
	if len(all) == 0 {
		account := "root"
		if len(users) > 0 {
			account = cmp.Or(users[0].account, account)
		}
		im.Config.Accounts += fmt.Sprintf("Parent - '%s'\nUser - 'alice':DefaultAccount='%[1]s'\nUser - 'bob':DefaultAccount='%[1]s'\n", account)
		im.report(at, "made the users alice and bob, in the account "+shorten(account), "the dump has no user who can log in")
	}
}
