package site

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
)

// readPartitionNames notes the accounts and QOS that partitions name.
// Slurm does not start without a partition's QOS, and lets anyone into one whose AllowAccounts do not exist.
func (im *importer) readPartitionNames() {
	for _, p := range im.partitions {
		for _, s := range p.settings {
			for _, name := range qosNames(s.value) {
				switch {
				case s.is("QOS"), s.is("AllowQos"), s.is("DenyQos"):
					im.namedQOS = append(im.namedQOS, named{name: name, at: s.at})
				case s.is("AllowAccounts"), s.is("DenyAccounts"):
					im.namedAccounts = append(im.namedAccounts, named{name: name, at: s.at})
				}
			}
		}
	}
}

// toMake returns the names that the lab must add to those present, and reports those that it will go on lacking.
// Where a dump lists all that the site has, a name that only a script uses is missing at the site too.
func (im *importer) toMake(kind string, all []named, present []string, isComplete bool) []string {
	var names []string
	for _, n := range all {
		switch what := "names the " + kind + " " + shorten(n.name) + ", which the lab lacks"; {
		case slices.Contains(present, n.name):
		case im.Config.NoAccounting:
			im.reportRepeated(kind+n.name, n.at, what, whyNoDatabase)
		case naming.Account.Check(n.name) != nil:
			im.reportRepeated(kind+n.name, n.at, what, "the lab cannot make one of that name")
		case n.inScript && isComplete:
			if !slices.Contains(names, n.name) {
				im.reportRepeated(kind+n.name, n.at, what, "the dump does not have it")
			}
		default:
			names = appendNew(names, n.name)
		}
	}
	return names
}

const whyNoDatabase = "the site has no accounting database"

// doWithoutDatabase removes the settings with which the controller would not start.
func (im *importer) doWithoutDatabase(global line) {
	im.Config.NoAccounting = true
	for _, key := range []string{"AccountingStorageEnforce", "AccountingStorageTRES", "AccountingStoreFlags"} {
		delete(im.Config.Conf.Slurm, key)
		if s, found := global.get(key); found {
			im.remove(s, whyNoDatabase)
		}
	}
	for i, p := range im.partitions {
		for _, key := range []string{"QOS", "AllowQos", "DenyQos"} {
			if s, found := p.settings.get(key); found && qosNames(s.value) != nil {
				delete(im.Config.Partitions[i].Conf, key)
				im.remove(s, whyNoDatabase)
			}
		}
	}
	im.toMake("QOS", im.namedQOS, nil, false)
	im.toMake("account", im.namedAccounts, nil, false)
}

// makeAccounts stands in for a dump. Only bob joins the accounts that the policy names, so that it can be tried from both sides.
func (im *importer) makeAccounts() {
	at := Place{File: "slurm.conf"}
	im.report(at, "made the users alice and bob, in the account lab, with every QOS",
		"the folder has no sacctmgr dump: add one to keep the site's accounts and limits")
	qos := im.toMake("QOS", im.namedQOS, []string{"normal"}, false)
	accounts := im.toMake("account", im.namedAccounts, []string{"root", "lab"}, false)
	if len(qos)+len(accounts) == 0 {
		return
	}
	text := im.missingQOS(qos, nil, at) + "Cluster - 'lab':QOS='" + strings.Join(append([]string{"normal"}, qos...), ",") + "'\n" +
		accountLines(append([]string{"lab"}, accounts...)) + "Parent - 'lab'\nUser - 'alice':DefaultAccount='lab'\nUser - 'bob':DefaultAccount='lab'\n"
	for _, account := range accounts {
		text += "Parent - '" + account + "'\nUser - 'bob':DefaultAccount='lab'\n"
	}
	if len(accounts) > 0 {
		im.report(at, "made the accounts "+strings.Join(accounts, ",")+", with bob in each", "the site's policy names them")
	}
	im.Config.Accounts = text
}

// missingAccounts returns dump lines for the accounts that partitions name and a dump lacks.
func (im *importer) missingAccounts(present []string, at Place) string {
	accounts := im.toMake("account", im.namedAccounts, append(present, "root"), true)
	if len(accounts) == 0 {
		return ""
	}
	im.report(at, "made the accounts "+strings.Join(accounts, ",")+", with no user", "a partition names them, and the dump does not have them")
	return accountLines(accounts)
}

func accountLines(names []string) string {
	return "Parent - 'root'\nAccount - '" + strings.Join(names, "'\nAccount - '") + "'\n"
}
