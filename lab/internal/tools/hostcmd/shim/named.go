package shim

import (
	"slices"
	"strings"
)

// A role is what a client does with a file.
type role int

const (
	read role = iota
	written
	batchScript
)

// A named file is one that a client opens itself, as its command line has it.
type named struct {
	spot
	role role
}

// namedFiles finds them. isScript tells of a file that begins with "#!".
func namedFiles(argv []string, isScript func(name string) bool) []named {
	switch argv[0] {
	case "sbatch", "salloc", "srun":
		return filesOfJob(argv, isScript)
	case "qsub":
		if last := len(argv) - 1; last > 0 && isScript(argv[last]) {
			return []named{{spot{last, 0}, batchScript}}
		}
	case "sbcast", "scrontab":
		if l := parse(argv); l.operand < len(argv) {
			return []named{{spot{l.operand, 0}, read}}
		}
	case "sh5util":
		return filesOfProfile(argv)
	case "scontrol":
		return filesOfScontrol(argv)
	case "sacctmgr":
		return filesOfSacctmgr(argv)
	}
	return nil
}

func filesOfJob(argv []string, isScript func(string) bool) []named {
	l, isSrun := parse(argv), argv[0] == "srun"
	var files []named
	for _, o := range l.options {
		value := o.value.in(argv)
		switch {
		case o.value == spot{}:
		case o.name == "bbf" || o.name == "export-file" || o.is("F", "nodefile") && o.name != "nodes",
			(o.is("w", "nodelist") || o.is("x", "exclude")) && strings.Contains(value, "/"),
			isSrun && (o.is("", "prolog") || o.is("", "epilog")),
			isSrun && o.is("i", "input") && srunOpens(value):
			files = append(files, named{o.value, read})
		case isSrun && (o.is("o", "output") || o.is("e", "error")) && srunOpens(value):
			files = append(files, named{o.value, written})
		}
	}
	switch {
	case l.operand == len(argv):
	case argv[0] == "sbatch" && !l.has("wrap"):
		files = append(files, named{spot{scriptAt(argv, l.operand, isScript), 0}, batchScript})
	case isSrun && (l.has("multi-prog") || l.has("bcast")):
		files = append(files, named{spot{l.operand, 0}, read})
	}
	return files
}

// scriptAt allows for a plugin's option, which may have taken the operand as its value.
func scriptAt(argv []string, operand int, isScript func(string) bool) int {
	if before := argv[operand-1]; !strings.HasPrefix(before, "--") || strings.Contains(before, "=") {
		return operand
	}
	return operand + max(0, slices.IndexFunc(argv[operand:], isScript))
}

// srunOpens is false for a task's number or a mode, and for a pattern that has each node open files of its own.
func srunOpens(name string) bool {
	if strings.Trim(name, "0123456789") == "" || strings.EqualFold(name, "none") || strings.EqualFold(name, "all") {
		return false
	}
	return !slices.ContainsFunc(strings.Split(strings.ReplaceAll(name, "%%", ""), "%")[1:], func(after string) bool {
		return strings.IndexAny(strings.TrimLeft(after, "0123456789"), "tnN") == 0
	})
}

func filesOfProfile(argv []string) []named {
	var files []named
	for _, o := range parse(argv).options {
		switch {
		case o.value == spot{}:
		case o.is("i", "input"):
			files = append(files, named{o.value, read})
		case o.is("o", "output"):
			files = append(files, named{o.value, written})
		}
	}
	return files
}

// isVerb is true of any start of the verb, in any case, as scontrol and sacctmgr take them.
func isVerb(word, verb string) bool {
	return word != "" && strings.HasPrefix(verb, strings.ToLower(word))
}

// plainWords are the places of those that are not options.
func plainWords(argv []string) []int {
	var places []int
	for i := 1; i < len(argv); i++ {
		if slices.Contains([]string{"-M", "--cluster", "--clusters", "-u", "--uid"}, argv[i]) {
			i++
		} else if !strings.HasPrefix(argv[i], "-") {
			places = append(places, i)
		}
	}
	return places
}

// filesOfScontrol knows "write config FILE" and "write batch_script JOB FILE".
func filesOfScontrol(argv []string) []named {
	at := plainWords(argv)
	if len(at) < 3 || !isVerb(argv[at[0]], "write") || len(at) == 3 && !isVerb(argv[at[1]], "config") {
		return nil
	}
	return []named{{spot{at[len(at)-1], 0}, written}}
}

// filesOfSacctmgr knows "load [file=]FILE" and "dump [cluster=]CLUSTER [file=]FILE".
func filesOfSacctmgr(argv []string) []named {
	at := plainWords(argv)
	if len(at) < 2 || len(argv[at[0]]) < 2 {
		return nil
	}
	use, needsCluster := read, false
	switch verb := argv[at[0]]; {
	case isVerb(verb, "dump"):
		use, needsCluster = written, true
	case !isVerb(verb, "load"):
		return nil
	}
	for _, i := range at[1:] {
		switch key, _, hasKey := strings.Cut(argv[i], "="); {
		case hasKey && isVerb(key, "file"):
			return []named{{spot{i, len(key) + 1}, use}}
		case needsCluster && (!hasKey || isVerb(key, "cluster")):
			needsCluster = false
		case !hasKey && !strings.EqualFold(key, "clean"):
			return []named{{spot{i, 0}, use}}
		}
	}
	return nil
}
