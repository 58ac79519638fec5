// Package secret finds passwords, tokens and keys in text. Hide takes them out of a script that must still run,
// and a Redactor out of text that is meant to be shared. Both ask find, so they know the same secrets.
package secret

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

type span struct{ from, to int }

func (s span) of(text string) string { return text[s.from:s.to] }

// A value is a piece of text that may be a secret.
type value struct {
	span
	// whole adds the quotes, or the rest of a word that a shell would end sooner.
	whole span
	// name is the variable, header or option that it is given to, if that is how it was found.
	name string
	// A doubtful value may as well be code or a setting. A reader can do without it, and a script cannot.
	doubtful bool
}

const (
	// gap parts two arguments: on a command line, or in a program's list of them.
	gap = `(?:(?:[ \t]|\\\r?\n)+|["'],\s*)`
	// option passes over a command's arguments, up to the dash of one.
	option = `\b(?:"[^"]*"|'[^']*'|[^;&|"'])*?` + gap + `["']?-`
	// attached leads to an option's value, which may be in the same argument.
	attached = `(?:` + gap + `|=)?`
	// parameter passes over one of a function's, and literal takes one that is a string.
	parameter = `\s*(?:"[^"]*"|'[^']*'|[^,()"']+),`
	literal   = `\s*["']([^"']+)["']`
)

// A rule finds what is a secret by its form or place. That is the pattern's group, or else the argument after the match.
type rule struct {
	// A line is searched only if it has one of the hints in lower case, which is far quicker.
	hints   []string
	pattern *regexp.Regexp
}

func where(hints, pattern string) rule {
	return rule{strings.Split(hints, "|"), regexp.MustCompile(pattern)}
}

// command is for programs that take a password after an option which says nothing of that.
func command(programs, flag string) rule {
	return where(programs, `\b(?:`+programs+`)[\w-]*`+option+flag)
}

var rules = []rule{
	where("://", `://[^\s/:@]*:([^\s/"']+)@`),
	where("://", `://[^\s/:@]*:([^\s/@]+)@`),
	where("://", `://(\w{20,})@`),
	where("hook", `://(?:hooks\.[\w.]+|[\w.:-]+(?:/[\w.-]+)*?/(?:web)?hook(?:s|b2)?)/([\w/@-]{8,})`),
	where("/bot", `/bot(\d+:[\w-]{20,})`),
	where("eyj", `(eyJ[\w-]{8,}(?:\.[\w-]*){0,2})`), // a JSON web token, such as Slurm's own
	where("munge:", `MUNGE:([A-Za-z0-9+/=]{16,})`),
	where("ghp_|gho_|ghs_|ghu_|github_pat_|glpat-|xox|hf_|sk-|akia|aiza",
		`\b((?:gh[posu]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza)[\w-]{16,}|hf_[A-Za-z0-9]{30,}|sk-[\w-]{32,})`),
	where("authorization", `(?i)authorization["']?\]?[ \t]*[=:][ \t]*["']?(?:bearer|basic|token|apikey|negotiate)[ \t]+([^\s"'\\]+)`),
	where("bearer", `\bBearer\s+([\w.~+/=-]{8,})(?:["'\\]|\s+-|\s+\w+://|\s*$)`),
	where("identified|password", `(?i:\bidentified\s+by|\bwith\s+password|\bmachine\s+\S+\s+login\s+\S+\s+password)[ \t]+`),
	where("chpasswd|sudo|stdin|kinit",
		`\becho\s+["']?(?:\w+:)?([^\s"'|]+)["']?\s*\|\s*(?:chpasswd|kinit|sudo\s+-S|[^;&|]*--(?:password-)?stdin)`),
	where("login", `\b(?:docker|podman|buildah|skopeo|helm|oras|apptainer|singularity|az|oc)\s+(?:\w+\s+)?login`+option+`p`+attached),
	where("login", `\b(?:wandb|vault)\s+login\s+([\w.][\w.-]{15,})`),
	where("login|auth|bind", `(?:\b(?:login|\w*(?:Basic|Digest)Auth|simple_bind(?:_s)?)\(|\bauth\s*=\s*\()`+parameter+literal),
	where("connect", `(?::|->)connect\(`+parameter+parameter+literal), // LuaSQL and Perl's DBI
	where("sshpass", `\bsshpass(?:`+gap+`["']?-\w)*?`+gap+`["']?-p`+attached),
	command("mysql|mariadb", `p`),
	command("ipmitool|sqlcmd|mosquitto_", `P`+attached),
	command("ipmi-|ipmipower|racadm|mongo", `p`+attached),
	command("redis-cli", `a`+gap),
	command("ldap", `[a-zA-Z]*w`+attached),
	command("snmp", `[cA]`+attached),
	command("snmp", `X`+attached),
	command("curl", `(?:[a-zA-Z]*[uU]|-(?:proxy-)?user)`+attached+`["'\\]*[^\s:]*:`),
	command("lftp", `u`+attached+`["']?[^\s,]+,`),
	command("smbclient|rpcclient", `(?:U|-user)`+attached+`["']?[^\s%]+%`),
}

var (
	nameHints = strings.Fields("pass pw secret token key jwt auth cred hook cookie sig")
	// In these the groups are the name, and what parts it from its value.
	assignment  = regexp.MustCompile(`([\w.-]+)\\?["']?[\]}]?([ \t]*(?:=>|:[=-]|[=~!]=|[=:])[ \t]*)`)
	namedOption = regexp.MustCompile(`(?:\B--?|\b(?:setenv|configure set)[ \t]+)([\w.-]+)(` + gap + `)`)

	// The second form is the end of a key whose start was cut off.
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:\s*[\w-]+: .*\n)*[A-Za-z0-9+/=\s\\]+)|` +
		`(?m:^((?:[ \t]*[A-Za-z0-9+/=]+\r?\n)+))[ \t]*-----END [A-Z ]*PRIVATE KEY`)
)

// find returns what may be secret, in no order. bareIsCode is for a language in which a word with no quotes is a variable.
func find(text string, bareIsCode bool) []value {
	var found []value
	if strings.Contains(text, "PRIVATE KEY") {
		for _, m := range privateKey.FindAllStringSubmatchIndex(text, -1) {
			body := span{max(m[2], m[4]), max(m[3], m[5])}
			found = append(found, value{span: body, whole: body})
		}
	}
	for at, line := range commandLines(text) {
		lower := strings.ToLower(line)
		var values []value
		for _, r := range rules {
			if hasAny(lower, r.hints) {
				values = append(values, r.find(line)...)
			}
		}
		if hasAny(lower, nameHints) {
			values = append(values, findNamed(line, bareIsCode)...)
		}
		for _, v := range values {
			v.span, v.whole = span{at + v.from, at + v.to}, span{at + v.whole.from, at + v.whole.to}
			found = append(found, v)
		}
	}
	return found
}

func hasAny(text string, hints []string) bool {
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) })
}

// commandLines gives each line with its offset. One that ends in a backslash goes on.
func commandLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		from, to := 0, 0
		for line := range strings.Lines(text) {
			if to += len(line); to < len(text) && strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`) {
				continue
			}
			if !yield(from, text[from:to]) {
				return
			}
			from = to
		}
	}
}

func (r rule) find(line string) (found []value) {
	for _, m := range r.pattern.FindAllStringSubmatchIndex(line, -1) {
		if len(m) > 2 {
			group := span{m[2], m[3]}
			found = append(found, value{span: group, whole: group, doubtful: filledIn.MatchString(group.of(line)) || strings.ContainsAny(group.of(line), `"'`)})
		} else if v := argumentAt(line, m[1]); v.from < v.to {
			found = append(found, v)
		}
	}
	return found
}

// findNamed finds what is a secret by the name that it is given to.
func findNamed(line string, bareIsCode bool) (found []value) {
	for _, m := range slices.Concat(assignment.FindAllStringSubmatchIndex(line, -1), namedOption.FindAllStringSubmatchIndex(line, -1)) {
		if !hasAny(strings.ToLower(line[m[2]:m[3]]), nameHints) {
			continue
		}
		name, sign := snakeCase(line[m[2]:m[3]]), strings.TrimSpace(line[m[4]:m[5]])
		if !suspectName.MatchString(name) && !secretName.MatchString(name) && !ambiguousName.MatchString(name) {
			continue
		}
		v := argumentAt(line, m[1])
		text, bare := v.of(line), v.from == m[1]
		if text == "" || strings.HasPrefix(line[m[1]:], "(null)") { // Slurm's word for a setting that has no value
			continue
		}
		if sign == ":-" || sign == ":=" { // as in ${PASSWORD:-default}
			if end := strings.IndexByte(text, '}'); bare && end == 0 {
				continue
			} else if bare && end > 0 {
				v.to = v.from + end
			}
		} else if strings.HasSuffix(strings.TrimSuffix(line[:m[2]], "{"), "$") && bare {
			v.doubtful = true // The variable is read here, and not set.
		}
		isSentence := bare && sign == ":" && goesOn.MatchString(line[v.to:]) && !mixedRun.MatchString(text) && !strings.Contains(line[m[2]:m[3]], "-")
		isCode := bare && bareIsCode && sign != "" && openQuote(line[:v.from]) == 0 && !comment.MatchString(line)
		isCompared := sign == "==" || sign == "!=" || sign == "~="
		v.name = line[m[2]:m[3]]
		secret := isSecret(name, v.of(line))
		v.doubtful = v.doubtful || !secret || isSentence || isCode || isCompared
		// Most options with such a name, as --bypass and --ask-pass, take no value.
		isFlag := !strings.ContainsAny(sign, "=:") && !slices.Contains([]string{"password", "token", "secret"}, name)
		if secret && !isSentence || suspectName.MatchString(name) && !isFlag {
			if bare && strings.Contains(line[:m[2]], "SubmitLine=") {
				v.whole.to += len(plainWords.FindString(line[v.whole.to:]))
			}
			found = append(found, v)
		}
	}
	return found
}

var (
	// quotes open and close a value, also within other quotes as a shell, Go or a script test writes them.
	quotes     = regexp.MustCompile(`^(?:'\\''|'"'"'|\\"|''\b|["'])`)
	longString = regexp.MustCompile(`^\[=*\[([^\]\s]+)\]=*\]`) // Lua's
	bareWord   = regexp.MustCompile(`^(?:\\[^\s"']|[^\s"'\x60;&|)<>\\])*`)
	anyWord    = regexp.MustCompile(`^\S*[^\s"'\\]`)
	// Slurm keeps a job's command line with no quotes, so the plain words after a value may be part of it.
	plainWords = regexp.MustCompile(`^(?: \w[\w!#*^%@+]*\b)+`)
	goesOn     = regexp.MustCompile(`^ +\w`)
	comment    = regexp.MustCompile(`^\s*(?:#|--)`)
	// filledIn is a value that the script completes as it runs.
	filledIn = regexp.MustCompile(`^[$({]|\$[{(]|\$[A-Z_]{2}|%[sdq]|\{\w*\}|\x60`)
	// joining is how the code between two strings begins.
	joining = regexp.MustCompile(`^[\s.+,%);]`)
)

// argumentAt reads the value that begins at an offset. It is empty if there is none.
func argumentAt(line string, at int) value {
	rest := line[at:]
	if m := longString.FindStringSubmatchIndex(rest); m != nil {
		return value{span: span{at + m[2], at + m[3]}, whole: span{at, at + m[1]}}
	}
	quote := quotes.FindString(rest)
	if quote == "" {
		v := value{span: span{at, at + len(bareWord.FindString(rest))}, whole: span{at, at + len(anyWord.FindString(rest))}}
		isInList := strings.HasSuffix(strings.TrimRight(line[:at], " "), `",`) || strings.HasSuffix(strings.TrimRight(line[:at], " "), `',`)
		if v.doubtful = v.from == v.to || isInList || filledIn.MatchString(v.of(line)); v.from == v.to {
			v.span = v.whole
		}
		return v
	}
	from := at + len(quote)
	for to := from; to < len(line); to++ {
		if strings.HasPrefix(line[to:], quote) {
			text, outer := line[from:to], openQuote(line[:at])
			// As in: "password='" .. pw .. "'".
			isCode := outer != 0 && (quote == string(outer) && joining.MatchString(text) || strings.IndexByte(text, outer) >= 0)
			return value{span: span{from, to}, whole: span{at, to + len(quote)}, doubtful: isCode || filledIn.MatchString(text)}
		}
		if line[to] == '\\' && len(quote) == 1 && strings.Contains(line[min(to+2, len(line)):], quote) {
			to++
		}
	}
	// The quote ends a string, or the line was cut short.
	word := span{from, from + len(anyWord.FindString(line[from:]))}
	return value{span: word, whole: word, doubtful: true}
}

// openQuote is the quote within which a text ends, or 0.
func openQuote(text string) (open byte) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
	}
	return open
}
