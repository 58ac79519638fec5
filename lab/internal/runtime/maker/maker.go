// Package maker tells this user's labs from those of others who share the engine. It guards against mistakes only.
package maker

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

const (
	nameLabel = "slurmlab.user"
	keyLabel  = "slurmlab.user-key"
)

// A User is known in two ways, since a laptop changes its host name, and a cache may be emptied.
type User struct {
	// Name is as "alice@laptop (uid 1000)". It is empty for a lab from a slurmlab that did not record it.
	Name string
	// key is a random word from the cache folder, and the uid.
	key string
}

// Me is the user of this process.
func Me() User {
	var login string
	if current, err := user.Current(); err == nil {
		login = current.Username
	}
	host, _ := os.Hostname()
	me := User{Name: fmt.Sprintf("%s@%s (uid %d)", login, host, os.Getuid())}
	if folder, err := local.Dir("user"); err == nil {
		// A link is made whole or not at all, and only the first process makes it.
		link := filepath.Join(folder, "key")
		_ = os.Symlink(rand.Text(), link)
		if word, err := os.Readlink(link); err == nil {
			me.key = fmt.Sprint(word, "-", os.Getuid())
		}
	}
	return me
}

// Sign adds the user to labels, and returns them.
func (u User) Sign(labels platform.Labels) platform.Labels {
	labels[nameLabel], labels[keyLabel] = u.Name, u.key
	return labels
}

// Of returns who signed a part of a lab.
func Of(labels platform.Labels) User { return User{labels[nameLabel], labels[keyLabel]} }

// Is reports whether both are known to be one user.
func (u User) Is(other User) bool {
	return u.Name != "" && u.Name == other.Name || u.key != "" && u.key == other.key
}
