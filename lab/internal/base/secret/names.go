package secret

import (
	"path"
	"regexp"
	"strings"
)

// These are matched against a name in snake case.
var (
	secretName = regexp.MustCompile(`(^|_)(\w*(password|passwd|passphrase|secret)|jwt|webhook(_?url)?|` +
		`(db|pg|mysql|sql|storage|ldap|bind|smtp|mail|admin|root|user|ssh|ftp|proxy|ipmi|bmc|redis|influx|api|auth)_?(pass|pwd?)|` +
		`(api|auth|access|refresh|session|private|user|bearer|bot|slack|vault|influx|github|gitlab|jwt|secret)_?token|` +
		`(api|access|secret|private)_?key)(_?\d+)?$`)
	// An ambiguous name holds a secret only if the value looks made up.
	ambiguousName = regexp.MustCompile(`(^|_)(\w*(pass|token)|pwd?|key|auth|authorization|creds?|credentials?|cookie|sig|signature)(_?\d+)?$`)
	// A suspect name's value is doubtful, whatever it looks like.
	suspectName = regexp.MustCompile(`(pass(word|wd|phrase)?|secret|token|(api|access|secret|private)_?key|_jwt)$`)
	// otherWord only ends like such a name, or is an option that takes no value.
	otherWord = regexp.MustCompile(`(by|com|sur|tres|over|under)pass$|^_*(no|ask)_`)
)

var (
	// setting is a value that nobody takes for a password: a switch, a small number, a path or an option.
	setting   = regexp.MustCompile(`^(?i:yes|no|true|false|on|off|none|null|nil|[yn]|\d{1,3}|[~.]?/[\w./-]*|--?[a-z-]+|\s*)$`)
	mixedRun  = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]|[A-Za-z]{5}\d|\d[A-Za-z]{5}|\w[!#*^]|[A-Za-z0-9]{20}`)
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
	dashes    = strings.NewReplacer("-", "_", ".", "_")
)

// snakeCase writes dbPassword and db-password as db_password.
func snakeCase(name string) string {
	return dashes.Replace(strings.ToLower(camelHump.ReplaceAllString(name, "${1}_$2")))
}

// isSecret takes a name in snake case.
func isSecret(name, value string) bool {
	switch {
	case setting.MatchString(value), otherWord.MatchString(name):
		return false
	case secretName.MatchString(name):
		return true
	case !ambiguousName.MatchString(name), strings.Contains(value, " "), len(value) < 6:
		return false
	case strings.HasSuffix(name, "key") && len(value) < 16:
		return false
	case strings.HasSuffix(name, "token") || strings.TrimLeft(name, "_") == "pass":
		return len(value) >= 8 || mixedRun.MatchString(value)
	case strings.HasSuffix(name, "pass") || strings.HasSuffix(name, "pwd"):
		return len(value) >= 16 && value[0] != '/' || mixedRun.MatchString(value)
	}
	return mixedRun.MatchString(value)
}

var (
	keyFile    = regexp.MustCompile(`(?i)\.(key|pem|p12|jwks|keytab)$|jwks|netrc|my\.cnf$|^(id_\w+|\.env|slurmdbd\.conf)$`)
	secretStem = regexp.MustCompile(`(^|_)(\w*(passwords?|passwd)|(db|pg)?pass|secrets?|tokens?|creds?|credentials?)$`)
	pemHeading = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY`)
)

// IsKeyFile reports whether a file's name is that of a key, or of a well-known store of passwords.
func IsKeyFile(name string) bool { return keyFile.MatchString(path.Base(name)) }

// IsNamedAsSecret is true of db_secrets.sh, and false of bypass.lua.
func IsNamedAsSecret(name string) bool {
	base := path.Base(name)
	return secretStem.MatchString(snakeCase(base)) || secretStem.MatchString(snakeCase(strings.TrimSuffix(base, path.Ext(base))))
}

// HoldsPrivateKey reports whether a text has a private key in PEM form.
func HoldsPrivateKey(text string) bool { return pemHeading.MatchString(text) }
