package site

import (
	"regexp"

	"github.com/slurmlab/slurmlab/lab/internal/base/secret"
)

const whySecret = "it may hold a key or password"

var secretKeyPattern = regexp.MustCompile(`(?i)pass|secret|token|key\b|credential|auth(info|altparam)|(storage|tls|cert\w+)param|jobcompparam`)

// shown words a setting for the report, without a value that may be secret.
func (s setting) shown() string {
	if secretKeyPattern.MatchString(s.key + "=" + s.value) {
		return s.key
	}
	value, _ := secret.Hide(s.value, true)
	return s.key + "=" + shorten(value)
}

// hideSecrets returns a script as the lab gets it.
func (im *importer) hideSecrets(name, text string, isShell bool) string {
	if im.keepSecrets {
		return text
	}
	text, findings := secret.Hide(text, isShell)
	for _, found := range findings {
		if at := (Place{name, found.Line}); found.DecidesBy != "" {
			im.report(at, "kept the value of "+found.DecidesBy+", which may be a secret", "the script decides by it, so look before you share the file")
		} else {
			im.report(at, "replaced a value with "+secret.Removed, "it looks like a password or token (--keep-secrets keeps it)")
		}
	}
	return text
}
