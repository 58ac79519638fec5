// Package naming says what a lab's nodes, users and other things may be called.
// The names go into Slurm's files and the image's lists unquoted.
package naming

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
)

// A Rule says what one kind of name may be.
type Rule struct {
	kind     string
	pattern  *regexp.Regexp
	advice   string
	reserved string // names, in lower case and between spaces, that something else has
}

// The kinds of name.
var (
	Node = Rule{"node name", regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$`),
		"up to 63 letters, digits, - and _", "controller backup accounting login localhost all default"}
	Group     = Rule{"group name", Node.pattern, Node.advice, ""}
	Partition = Rule{"partition name", regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.+-]{0,63}$`),
		"up to 64 letters, digits and . _ + -", "default"}
	Feature = Rule{"feature", regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.:=+/@-]{0,127}$`),
		"up to 128 letters, digits and . _ : = + / @ -", ""}
	GPUType = Rule{"GPU type", regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}$`),
		"up to 64 letters, digits and . _ + -", ""}
	Image = Rule{"image name", regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_./:@-]*$`),
		"NAME or NAME:TAG", ""}
	DataKey = Rule{"file name", regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$`),
		"up to 100 letters, digits and . _ -, with no dot or dash first", ""}
	SettingKey = Rule{"key", regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*\+?$`),
		"letters, digits and _, with a + at the end to extend a value", ""}
	Account = Rule{"account name", regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`),
		"up to 64 letters, digits and . _ -", ""}
	Reservation = Rule{"reservation name", regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.:@+-]{0,127}$`),
		"up to 128 letters, digits and . _ : @ + -", ""}
	UnixGroup = Rule{"Unix group name", regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}$`),
		"up to 64 letters, digits and . _ @ -", ""}
	// Each user gets a group of the same name, so Debian's system groups are taken too.
	User = Rule{"user name", regexp.MustCompile(`^[a-z_][a-z0-9_.-]{0,31}$`),
		"up to 32 lower-case letters, digits and . _ -, with a letter first",
		"root daemon bin sys sync games man lp mail news uucp proxy www-data backup list irc gnats _apt nobody " +
			"slurm slurmrestd munge mysql messagebus sshd adm tty disk kmem dialout fax voice cdrom floppy tape sudo " +
			"audio dip operator src shadow utmp video sasl plugdev staff users nogroup"}
)

// Check returns an error that says what is wrong with name, and what would be right.
func (r Rule) Check(name string) error {
	if !r.pattern.MatchString(name) {
		return fmt.Errorf("%q is not a valid %s: use %s", name, r.kind, r.advice)
	}
	if strings.Contains(" "+r.reserved+" ", " "+strings.ToLower(name)+" ") {
		return fmt.Errorf("the %s %q is reserved: choose another", r.kind, name)
	}
	return nil
}

// CheckOptional is Check for a name that may be left out.
func (r Rule) CheckOptional(name string) error {
	if name == "" {
		return nil
	}
	return r.Check(name)
}

// CheckHost is Node.Check, and also refuses a name that is all digits.
func CheckHost(name string) error {
	if name != "" && strings.Trim(name, "0123456789") == "" {
		return fmt.Errorf("the node name %q would be taken for an address: put a letter in it", name)
	}
	return Node.Check(name)
}

// CheckUnixGroup is UnixGroup.Check, and also refuses a name that is all digits.
func CheckUnixGroup(name string) error {
	if name != "" && strings.Trim(name, "0123456789") == "" {
		return fmt.Errorf("the Unix group name %q would be taken for an ID: put a letter in it", name)
	}
	return UnixGroup.Check(name)
}

// RandomID is ten letters and digits.
func RandomID() string { return strings.ToLower(rand.Text()[:10]) }
