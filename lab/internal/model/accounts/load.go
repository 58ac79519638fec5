package accounts

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// UsersPerCommand keeps a list of users well within the 128 KiB that Linux allows one argument.
const UsersPerCommand = 500

// A Command is the arguments of one sacctmgr, and the line of the dump that it is for.
type Command struct {
	Line  int
	Words []string
}

// A Load is the way in which a dump gets into a new database whole, which "sacctmgr load" alone does not manage:
//   - It takes QOS lines only from Slurm 25.05, and then not one that preempts a later one.
//   - Of an association that exists already, it drops the DefaultQOS, and each QOS that was there.
//   - It adds a new user's WCKeys twice, at which slurmdbd may roll back the whole load, and report success.
//   - It misreads some of what "sacctmgr dump" writes: gres/gpu:a100=2, mem=1.50G, a # or a quote in a text,
//     and the seconds of PreemptExemptTime.
type Load struct {
	// Resources, such as gres/gpu, must be in the database first.
	Resources []string
	Before    []Command
	// File is for "sacctmgr load". Its lines have the numbers of the dump's.
	File  string
	After []Command
}

// PlanLoad is for a database that has the cluster, the QOS normal, the user root, and one empty account.
func PlanLoad(dump, cluster, account string) Load {
	var load Load
	var changes []Command
	var users []entry
	file := make([]string, strings.Count(dump, "\n")+2)
	for _, e := range parseDump(dump) {
		load.Resources = append(load.Resources, e.TRES()...)
		// command is none if it would have no option.
		command := func(settings []setting, words ...string) []Command {
			if options := loadable(settings); len(options) > 0 {
				return []Command{{e.line, append(words, options...)}}
			}
			return nil
		}
		if e.Kind == "user" {
			users = append(users, e)
			e.settings, _ = split(e.settings, "WCKeys", "DefaultWCKey")
		}
		inFile, apart := split(e.settings, "QOS", "DefaultQOS", "MinPrioThresh")
		switch id := e.identity(); {
		case e.Kind == "":
			continue
		case id.qos == "normal":
			changes = append(changes, command(e.settings, "modify", "qos", "name=normal", "set")...)
			continue
		case e.Kind == "qos":
			first, later := split(e.settings, "Preempt")
			load.Before = append(load.Before, Command{e.line, append([]string{"add", "qos", "name=" + e.Name}, loadable(first)...)})
			changes = append(changes, command(later, "modify", "qos", "name="+e.Name, "set")...)
			continue
		case e.Kind == "cluster":
			changes = append(changes, command(apart, "modify", "cluster", "name="+cluster, "set")...)
		case id == identity{account: "root", user: "root"}:
			load.After = append(load.After, command(apart, "modify", "user", "name=root", "account=root", "set")...)
		case id == identity{account: account} && !slices.ContainsFunc(load.Before, func(c Command) bool { return c.Words[0] == "delete" }):
			load.Before = append(load.Before, Command{e.line, []string{"delete", "account", "name=" + account}})
			fallthrough
		default:
			inFile = e.settings
		}
		file[e.line-1] = fileLine(e, inFile)
	}
	load.After = append(load.After, wckeyCommands(users, cluster)...)
	load.Resources, load.Before, load.File = sortedSet(load.Resources), append(load.Before, changes...), strings.Join(file, "\n")
	return load
}

// wckeyCommands takes each user's keys from the first line that has any. A dump repeats them on the user's other lines.
func wckeyCommands(users []entry, cluster string) []Command {
	adds, defaults := script{open: map[string]int{}}, script{open: map[string]int{}}
	done := map[string]bool{}
	for _, user := range users {
		first := strings.ToLower(user.get("DefaultWCKey").value)
		others := slices.DeleteFunc(user.get("WCKeys").words(), func(key string) bool { return key == first })
		keys := strings.Trim(first+","+strings.Join(others, ","), ",")
		if keys == "" || done[user.identity().user] {
			continue
		}
		done[user.identity().user] = true
		adds.add(user.line, "add", "user", user.Name, "cluster="+cluster, "wckeys="+keys)
		if first != "" {
			defaults.add(user.line, "modify", "user", user.Name, "cluster="+cluster, "set", "defaultwckey="+first)
		}
	}
	return append(adds.commands, defaults.commands...)
}

// split sets the settings of some fields apart from the others.
func split(settings []setting, names ...string) (others, named []setting) {
	for _, s := range settings {
		if slices.Contains(names, s.name) {
			named = append(named, s)
		} else {
			others = append(others, s)
		}
	}
	return others, named
}

func fileLine(e entry, settings []setting) string {
	line := fmt.Sprintf("%s - '%s'", e.Kind, e.Name)
	for _, option := range loadable(settings) {
		key, value, _ := strings.Cut(option, "=")
		line += fmt.Sprintf(":%s='%s'", key, value)
	}
	return strings.ReplaceAll(line, "#", `\#`)
}

// loadable spells settings so that sacctmgr reads what they mean. What cannot be read is left for sacctmgr to refuse.
func loadable(settings []setting) []string {
	var options []string
	for _, s := range settings {
		switch {
		case s.name == "" || s.value == "":
		case s.name == "PreemptExemptTime" && s.quantity() >= 0:
			s.value = clockTime(int(s.quantity()))
		case s.name == "GraceTime" && s.quantity() >= 0:
			// sacctmgr shows it as 00:02:00, and reads that as 0.
			s.value = strconv.Itoa(int(s.quantity()))
		case s.name == "Flags":
			// The controller gives this one to each QOS that a partition names.
			s.value = strings.Join(slices.DeleteFunc(s.words(), func(flag string) bool { return flag == "partqos" }), ",")
		case s.form == text:
			s.value = plainText.Replace(s.value)
		case s.form == resources && s.resource == "":
			s.value = s.inPlainNumbers()
		}
		if s.value != "" || s.name == "" {
			options = append(options, s.String())
		}
	}
	return options
}

func (s setting) inPlainNumbers() string {
	words := s.words()
	for i, word := range words {
		name, written, _ := strings.Cut(word, "=")
		if count := countOf(name, written); !math.IsNaN(count) && strings.ContainsAny(written, "kmgtp") {
			words[i] = name + "=" + strconv.FormatFloat(count, 'f', 0, 64)
		}
	}
	return strings.Join(words, ",")
}

func clockTime(seconds int) string {
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
