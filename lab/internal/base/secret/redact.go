package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// redacted stands where a secret was in text that is shared.
const redacted = "[redacted]"

// A key is found by any piece of this length, so it is also found when wrapped or cut short.
const pieceSize = 16

// A shorter password is taken out only beside its name: elsewhere it may well be an ordinary word.
const shortestPassword = 6

// A Redactor knows some secrets, and the look of others. The zero value knows only the look.
type Redactor struct {
	pieces    map[string]bool
	passwords map[string]bool
	// users has what stands for each name.
	users       map[string]string
	longestUser int
}

// AddKey makes the Redactor know a key: as it is, in hexadecimal and in base64.
func (r *Redactor) AddKey(key []byte) {
	if len(key) < pieceSize {
		r.addPassword(strings.TrimSpace(string(key)))
		return
	}
	forms := []string{string(key), hex.EncodeToString(key), fmt.Sprintf("%X", key), fmt.Sprintf("% x", key), fmt.Sprintf("% X", key)}
	// Within longer data, a key can begin at any of base64's three offsets.
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString(key[offset:]), base64.URLEncoding.EncodeToString(key[offset:]))
	}
	if r.pieces == nil {
		r.pieces = map[string]bool{}
	}
	for _, form := range forms {
		for rest := form; len(rest) >= pieceSize; rest = rest[1:] {
			r.pieces[rest[:pieceSize]] = true
		}
	}
}

// LearnSettings makes the Redactor know all that may be a password in a configuration file.
func (r *Redactor) LearnSettings(text string) { r.learn(text, true) }

// Learn makes the Redactor know the secrets in any other text, where a doubtful one is more likely a word.
func (r *Redactor) Learn(text string) { r.learn(text, false) }

func (r *Redactor) learn(text string, alsoDoubtful bool) {
	for _, v := range find(text, false) {
		// A path or a variable only says where the secret is.
		if password := v.of(text); (alsoDoubtful || !v.doubtful) && password[0] != '/' && password[0] != '$' {
			first, _, _ := strings.Cut(password, ",") // as in sbatch --export
			r.addPassword(password)
			r.addPassword(first)
			r.addPassword(strings.Trim(v.whole.of(text), `"'`))
		}
	}
}

func (r *Redactor) addPassword(password string) {
	if r.passwords == nil {
		r.passwords = map[string]bool{}
	}
	if len(password) >= shortestPassword {
		r.passwords[password] = true
	}
}

// AddUser has a number stand for a name, wherever that is a word or part of a compound such as /home/NAME or NAME_lab.
func (r *Redactor) AddUser(name string, number int) {
	if r.users == nil {
		r.users = map[string]string{}
	}
	// Slurm's accounting turns names to lower case.
	for _, form := range []string{name, strings.ToLower(name)} {
		r.users[form] = cmp.Or(r.users[form], fmt.Sprintf("[user %d]", number))
		r.longestUser = max(r.longestUser, len(form))
	}
}

// String returns text with no secret in it.
func (r *Redactor) String(text string) string {
	all := slices.Concat(r.known(text), r.named(text))
	for _, v := range find(text, false) {
		all = append(all, replacement{v.whole, redacted})
	}
	return replace(text, all)
}

// Bytes is String for bytes.
func (r *Redactor) Bytes(text []byte) []byte { return []byte(r.String(string(text))) }

func (r *Redactor) known(text string) (found []replacement) {
	for at := 0; len(r.pieces) > 0 && at+pieceSize <= len(text); at++ {
		if r.pieces[text[at:at+pieceSize]] {
			found = append(found, replacement{span{at, at + pieceSize}, redacted})
		}
	}
	for password := range r.passwords {
		for at := 0; ; {
			next := strings.Index(text[at:], password)
			if next < 0 {
				break
			}
			at += next + len(password)
			found = append(found, replacement{span{at - len(password), at}, redacted})
		}
	}
	return found
}

func (r *Redactor) named(text string) (found []replacement) {
	inWord := func(at int) bool {
		if at < 0 || at == len(text) {
			return false
		}
		c := text[at]
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
	}
	for from := 0; len(r.users) > 0 && from < len(text); from++ {
		// In quoted text, a name may follow \n or \t.
		if inWord(from-1) && (from < 2 || text[from-2] != '\\') {
			continue
		}
		for to := from + 1; to <= min(len(text), from+r.longestUser); to++ {
			if !inWord(to) && r.users[text[from:to]] != "" {
				found = append(found, replacement{span{from, to}, r.users[text[from:to]]})
			}
		}
	}
	return found
}

type replacement struct {
	span
	with string
}

// replace makes one of the replacements that touch: the first, and of those the longest.
func replace(text string, all []replacement) string {
	slices.SortStableFunc(all, func(a, b replacement) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	var clean strings.Builder
	done := 0
	for i, each := range all {
		if i == 0 || each.from > done {
			clean.WriteString(text[done:each.from] + each.with)
		}
		done = max(done, each.to)
	}
	return clean.String() + text[done:]
}
