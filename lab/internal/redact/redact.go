// Package redact takes keys, tokens and passwords out of text that is meant to be shared.
package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// A key is found by any piece of this length, so it is also found when wrapped or cut short.
const pieceSize = 16

// A shorter password is taken out only beside its name: elsewhere it may well be an ordinary word.
const shortestPassword = 6

// A Redactor knows some secrets, and the look of others. The zero value knows only the look.
type Redactor struct {
	pieces    map[[pieceSize]byte]bool
	passwords [][]byte
}

// AddKey makes the Redactor know a key: as it is, in hexadecimal and in base64.
func (r *Redactor) AddKey(key []byte) {
	if len(key) < pieceSize {
		r.addPassword(bytes.TrimSpace(key))
		return
	}
	forms := []string{string(key), hex.EncodeToString(key), fmt.Sprintf("%X", key), fmt.Sprintf("% x", key), fmt.Sprintf("% X", key)}
	// Within longer data, a key can begin at any of base64's three offsets.
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString(key[offset:]), base64.URLEncoding.EncodeToString(key[offset:]))
	}
	if r.pieces == nil {
		r.pieces = map[[pieceSize]byte]bool{}
	}
	for _, form := range forms {
		for rest := []byte(form); len(rest) >= pieceSize; rest = rest[1:] {
			r.pieces[[pieceSize]byte(rest)] = true
		}
	}
}

// Learn makes the Redactor know the passwords that a configuration file or script sets.
func (r *Redactor) Learn(text []byte) {
	for _, found := range lookalikes(text) {
		// A path or a variable only says where the secret is.
		if value := bytes.Trim(text[found.from:found.to], `"'`); len(value) > 0 && value[0] != '/' && value[0] != '$' {
			r.addPassword(value)
		}
	}
}

func (r *Redactor) addPassword(password []byte) {
	if len(password) >= shortestPassword {
		r.passwords = append(r.passwords, password)
	}
}

type span struct{ from, to int }

// Bytes returns text with Mark in place of each secret.
func (r *Redactor) Bytes(text []byte) []byte {
	secrets := slices.Concat(lookalikes(text), r.known(text))
	slices.SortFunc(secrets, func(a, b span) int { return a.from - b.from })
	clean, done := make([]byte, 0, len(text)), 0
	for i, secret := range secrets {
		if i == 0 || secret.from > done {
			clean = append(append(clean, text[done:secret.from]...), Mark...)
		}
		done = max(done, secret.to)
	}
	return append(clean, text[done:]...)
}

// String is Bytes for a string.
func (r *Redactor) String(text string) string { return string(r.Bytes([]byte(text))) }

func (r *Redactor) known(text []byte) []span {
	var found []span
	for at := 0; at+pieceSize <= len(text); at++ {
		if r.pieces[[pieceSize]byte(text[at:])] {
			found = append(found, span{at, at + pieceSize})
		}
	}
	for _, password := range r.passwords {
		for at := 0; ; {
			next := bytes.Index(text[at:], password)
			if next < 0 {
				break
			}
			at += next + len(password)
			found = append(found, span{at - len(password), at})
		}
	}
	return found
}

const value = `("[^"\n]+"|'[^'\n]+'|[^\s"']\S*)`

// In each pattern the first group is the secret. A line is searched only if it has one of the hints, which is far quicker.
var (
	hints    = [][]byte{[]byte("eyj"), []byte("munge:"), []byte("pass"), []byte("secret"), []byte("token"), []byte("key"), []byte("jwt"), []byte("authorization"), []byte("://")}
	patterns = []*regexp.Regexp{
		regexp.MustCompile(`(eyJ[\w-]{8,}(?:\.[\w-]*){0,2})`),
		regexp.MustCompile(`MUNGE:([A-Za-z0-9+/=]{16,})`),
		regexp.MustCompile(`(?i)(?:pass(?:word|wd|phrase)?|secret|token|(?:api|access|secret|private)[_-]?key)["']?[ \t]*[=:][ \t]*` + value),
		regexp.MustCompile(`(?i)(?:_jwt[ \t]*=[ \t]*|--(?:password|token|secret)[ \t]+)` + value),
		regexp.MustCompile(`(?i)authorization["']?[ \t]*[=:][ \t]*["']?(?:bearer|basic|token)[ \t]+([^\s"']+)`),
		regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@`),
	}
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----([A-Za-z0-9+/=\s\\]+)`)
)

// lookalikes finds what looks like a secret.
func lookalikes(text []byte) []span {
	var found []span
	for _, match := range privateKey.FindAllSubmatchIndex(text, -1) {
		found = append(found, span{match[2], match[3]})
	}
	at := 0
	for line := range bytes.Lines(text) {
		lower := bytes.ToLower(line)
		if slices.ContainsFunc(hints, func(hint []byte) bool { return bytes.Contains(lower, hint) }) {
			for _, pattern := range patterns {
				for _, match := range pattern.FindAllSubmatchIndex(line, -1) {
					if string(line[match[2]:match[3]]) != "(null)" { // Slurm's word for a setting that has no value
						found = append(found, span{at + match[2], at + match[3]})
					}
				}
			}
		}
		at += len(line)
	}
	return found
}
