package follow

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Choice says which logs to print. An empty field means all.
type Choice struct {
	Host, Daemon string
	// Labelled puts the host and the daemon before each line.
	Labelled bool
}

func (c Choice) String() string {
	if c.Daemon != "" && c.Host != "" {
		return c.Daemon + " on " + c.Host
	}
	return cmp.Or(c.Daemon, c.Host, "any daemon")
}

// A file is a log, or the note of a death.
type file struct {
	path, host, name string
	isDeath          bool
	// stamp changes when the file does.
	stamp string
}

// pick reads the output of list-logs. Deaths come last.
func (c Choice) pick(listing string) []file {
	stamps := map[string]string{}
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; fields = fields[2:] {
		stamps[fields[0]] = fields[1]
	}
	var files []file
	for name, stamp := range stamps {
		f := file{path: name, stamp: stamp}
		folder, base := path.Split(name)
		stem, kind, _ := strings.Cut(base, ".")
		// A node's later launches are NAME.2 and so on.
		host, _, _ := strings.Cut(path.Base(folder), ".")
		switch {
		case folder == "dead/":
			f.host, f.name, f.isDeath = stem, kind, true
		case kind == "log" || base == "syslog":
			f.host, f.name = host, stem
		case kind == "stderr" && stamps[folder+stem+".log"] == "": // or else it repeats the log
			f.host, f.name = host, stem
		}
		if f.host != "" && cmp.Or(c.Host, f.host) == f.host && cmp.Or(c.Daemon, f.name) == f.name {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b file) int {
		// "logs" before "dead", and NAME.9 before NAME.10.
		return cmp.Or(cmp.Compare(b.path[0], a.path[0]), cmp.Compare(a.host, b.host), cmp.Compare(a.name, b.name),
			cmp.Compare(len(a.path), len(b.path)), cmp.Compare(a.path, b.path))
	})
	return files
}

const (
	partSize = 1 << 20
	overlap  = 1 << 10
)

// A position is how far a log was printed.
type position struct {
	offset int
	// before is the text that ends at offset. It is read again, to tell a log that grew from one that began anew.
	before string
	stamp  string
}

func (p *position) start() int { return p.offset - len(p.before) }

// advance takes up to partSize bytes that were read at start. It returns the new lines, and whether to read again.
func (p *position) advance(part string, last bool) (lines string, more bool) {
	lines, same := strings.CutPrefix(part, p.before)
	if !same {
		*p = position{}
		return "", true
	}
	more = len(part) == partSize
	if end := strings.LastIndexByte(lines, '\n') + 1; more && end > 0 || !more && !last {
		lines = lines[:end]
	}
	printed := p.before + lines
	p.offset, p.before = p.offset+len(lines), strings.Clone(printed[max(0, len(printed)-overlap):])
	return lines, more
}
