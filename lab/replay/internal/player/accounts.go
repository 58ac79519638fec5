package player

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// A record is a "qos", an "account", or a "user" in an account. A user in the account "" has some association.
type record struct{ kind, name, account string }

type records map[record]bool

func (all records) addAssociation(user, account string) {
	all[record{kind: "account", name: account}] = true
	if user != "" {
		all[record{"user", user, account}], all[record{kind: "user", name: user}] = true, true
	}
}

func recordsOfDump(dump string) records {
	all := records{}
	for _, h := range accounts.OfDump(dump).Holders() {
		if h.QOS != "" {
			all[record{kind: "qos", name: h.QOS}] = true
		} else {
			all.addAssociation(h.User, h.Account)
		}
	}
	return all
}

func readRecords(ctx context.Context, host *lab.Container) (records, error) {
	all := records{}
	associations, err := host.Run(ctx, "sacctmgr", "-nP", "show", "associations", "format=Account,User")
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(associations, "\n") {
		account, user, _ := strings.Cut(line, "|")
		all.addAssociation(user, account)
	}
	qos, err := host.Run(ctx, "sacctmgr", "-nP", "show", "qos", "format=Name")
	for name := range strings.SplitSeq(qos, "\n") {
		all[record{kind: "qos", name: name}] = true
	}
	return all, err
}

// An addition is what only the trace knows.
type addition struct {
	made records
	// grants has the users of an account who need a QOS.
	grants map[[2]string]map[string]bool
}

// missing leaves out what another lab's dump has: a policy that takes an account or a QOS away must show. A lab with no dump has no such policy.
func (s *Site) missing(present records) addition {
	a := addition{records{}, map[[2]string]map[string]bool{}}
	isWithdrawn := func(r record) bool { return !present[r] && s.declared[r] && s.cfg.Accounts != "" }
	need := func(r record) bool {
		if !present[r] && !isWithdrawn(r) {
			a.made[r] = true
		}
		return a.made[r]
	}
	seen := map[[3]string]bool{}
	for _, j := range s.trace.Jobs {
		if seen[[3]string{j.User, j.Account, j.QOS}] {
			continue
		}
		seen[[3]string{j.User, j.Account, j.QOS}] = true
		user, account, qos := userInLab(j.User), s.recordInLab("account", j.Account), s.recordInLab("qos", j.QOS)
		if anywhere := (record{kind: "user", name: user}); account == "" && !present[anywhere] && !isWithdrawn(anywhere) {
			account = plan.DefaultAccount
		}
		isNew := qos != "" && need(record{kind: "qos", name: qos})
		if account != "" && !isWithdrawn(record{kind: "account", name: account}) {
			need(record{kind: "account", name: account})
			isNew = need(record{"user", user, account}) || isNew
		}
		if key := [2]string{account, qos}; isNew && qos != "" && !isWithdrawn(record{kind: "qos", name: qos}) {
			if a.grants[key] == nil {
				a.grants[key] = map[string]bool{}
			}
			a.grants[key][user] = true
		}
	}
	return a
}

func (a addition) of(kind string) (names []string) {
	for r := range a.made {
		if r.kind == kind {
			names = append(names, r.name)
		}
	}
	slices.Sort(names)
	return names
}

// commands are sacctmgr's. It reads a line of limited length.
func (a addition) commands(withGrants bool) (lines []string) {
	each := func(names []string, format string, more ...any) {
		slices.Sort(names)
		for some := range slices.Chunk(names, 20) {
			lines = append(lines, fmt.Sprintf(format, append([]any{strings.Join(some, ",")}, more...)...))
		}
	}
	each(a.of("qos"), "add qos name=%s")
	each(a.of("account"), "add account name=%s")
	users := map[string][]string{}
	for r := range a.made {
		if r.kind == "user" {
			users[r.account] = append(users[r.account], r.name)
		}
	}
	for _, account := range slices.Sorted(maps.Keys(users)) {
		each(users[account], "add user name=%s account=%q", account)
	}
	for key, names := range a.grants {
		if !withGrants {
			break
		} else if key[0] == "" {
			each(slices.Collect(maps.Keys(names)), "modify user where name=%s set qos+=%q", key[1])
		} else {
			each(slices.Collect(maps.Keys(names)), "modify user where name=%s account=%q set qos+=%q", key[0], key[1])
		}
	}
	return lines
}

var enforcesQOS = regexp.MustCompile(`(?m)^AccountingStorageEnforce .*qos`)

// addMissing makes the users, accounts and QOS that only the trace knows, and returns a note on each kind.
func (s *Site) addMissing(ctx context.Context, host *lab.Container) (notes []string, err error) {
	present, err := readRecords(ctx, host)
	if err != nil {
		return nil, err
	}
	a := s.missing(present)
	if len(a.made) == 0 {
		return nil, nil
	}
	settings, err := host.Run(ctx, "scontrol", "show", "config")
	if err != nil {
		return nil, err
	}
	var said strings.Builder
	add := host.Command(ctx, "sacctmgr", "--immediate", "--quiet")
	add.Stdin, add.Stderr = strings.NewReader(strings.Join(append(a.commands(enforcesQOS.MatchString(settings)), "exit\n"), "\n")), &said
	// Its exit code is also 1 for a grant that changes nothing.
	added := add.Run()
	if present, err = readRecords(ctx, host); err != nil {
		return nil, err
	}
	for r := range a.made {
		if !present[r] {
			return nil, fmt.Errorf("the trace's %s %s cannot be made: %w", r.kind, s.names.inTrace(r.name), cmp.Or(added, fmt.Errorf("sacctmgr said%s", message.Indented(said.String()))))
		}
	}
	for _, kind := range [][2]string{{"qos", "QOS"}, {"account", "accounts"}, {"user", "users' associations"}} {
		if count := len(a.of(kind[0])); count > 0 {
			notes = append(notes, fmt.Sprintf("%s that only the trace knows, made with no limits and Slurm's default priority and share: %d", kind[1], count))
		}
	}
	return notes, nil
}
