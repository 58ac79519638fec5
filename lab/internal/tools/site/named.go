package site

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/mention"
)

// readPartitionNames notes the accounts and QOS that partitions name.
// Slurm does not start without a partition's QOS, and lets anyone into one whose AllowAccounts do not exist.
func (acc *accounting) readPartitionNames() {
	kinds := map[string]mention.Kind{
		"qos": mention.QOS, "allowqos": mention.QOS, "denyqos": mention.QOS, "allowaccounts": mention.Account, "denyaccounts": mention.Account,
	}
	for _, p := range acc.layout.partitions {
		for _, s := range p.settings {
			for _, name := range qosNames(s.Value) {
				if kind := kinds[strings.ToLower(s.Key)]; kind != "" {
					acc.named[kind] = append(acc.named[kind], named{name: name, at: s.At})
				}
			}
		}
	}
}

// toMake returns the names that the lab must add to those present, and reports those that it will go on lacking.
// Where a dump lists all that the site has, a name that only a script uses is missing at the site too.
func (acc *accounting) toMake(kind mention.Kind, present []string, isComplete bool) (names []string) {
	for _, n := range acc.named[kind] {
		lacks := func(why string) {
			acc.reportRepeated(string(kind)+n.name, n.at, "names the "+string(kind)+" "+shorten(n.name)+", which the lab lacks", why)
		}
		switch {
		case slices.Contains(present, n.name), slices.Contains(names, n.name):
		case acc.Config.NoAccounting:
			lacks(whyNoDatabase)
		case naming.Account.Check(n.name) != nil:
			lacks("the lab cannot make one of that name")
		case n.inScript && isComplete:
			lacks("the dump does not have it")
		default:
			names = append(names, n.name)
		}
	}
	return names
}

const whyNoDatabase = "the site has no accounting database"

// doWithoutDatabase removes the settings with which the controller would not start.
func (acc *accounting) doWithoutDatabase() {
	acc.Config.NoAccounting = true
	for _, key := range []string{"AccountingStorageEnforce", "AccountingStorageTRES", "AccountingStoreFlags"} {
		delete(acc.Config.Conf.Slurm, key)
		acc.remove(acc.global.Get(key), whyNoDatabase)
	}
	for i, p := range acc.layout.partitions {
		for _, key := range []string{"QOS", "AllowQos", "DenyQos"} {
			if s := p.settings.Get(key); qosNames(s.Value) != nil {
				delete(acc.Config.Partitions[i].Conf, key)
				acc.remove(s, whyNoDatabase)
			}
		}
	}
	acc.toMake(mention.QOS, nil, false)
	acc.toMake(mention.Account, nil, false)
}

// makeAccounts stands in for a dump. Only bob joins the accounts that the policy names, so that it can be tried from both sides.
func (acc *accounting) makeAccounts() {
	at := confFile
	acc.report(at, "made the users alice and bob, in the account lab, with every QOS",
		"the folder has no sacctmgr dump: add one to keep the site's accounts and limits")
	var uses dumpUses
	text := acc.completeQOS(&uses, at)
	accounts := acc.toMake(mention.Account, []string{"root", "lab"}, false)
	if text == "" && len(accounts) == 0 {
		return
	}
	text += "Cluster - 'lab':QOS='" + strings.Join(appendNew([]string{"normal"}, uses.definedQOS...), ",") + "'\n" +
		accountLines(append([]string{"lab"}, accounts...)) + "Parent - 'lab'\nUser - 'alice':DefaultAccount='lab'\nUser - 'bob':DefaultAccount='lab'\n"
	for _, account := range accounts {
		text += "Parent - '" + account + "'\nUser - 'bob':DefaultAccount='lab'\n"
	}
	if len(accounts) > 0 {
		acc.report(at, "made the accounts "+strings.Join(accounts, ",")+", with bob in each", "the site's policy names them")
	}
	acc.Config.Accounts = text
}

// missingAccounts returns dump lines for the accounts that partitions or reservations name and a dump lacks.
func (acc *accounting) missingAccounts(present []string, at Place) string {
	accounts := acc.toMake(mention.Account, append(present, "root"), true)
	if len(accounts) == 0 {
		return ""
	}
	acc.report(at, "made the accounts "+strings.Join(accounts, ",")+", with no user", "a partition or reservation names them, and the dump does not have them")
	return accountLines(accounts)
}

func accountLines(names []string) string {
	return "Parent - 'root'\nAccount - '" + strings.Join(names, "'\nAccount - '") + "'\n"
}
