// Package sshconfig writes a configuration for OpenSSH's client, and keeps the key files that it names.
package sshconfig

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
)

// A Lab is what the configuration leads to.
type Lab struct {
	// Folder is from SaveKeys.
	Folder string
	User   string
	// Address is login's. Proxy, if it is set, is a command whose streams lead there in its place.
	Address string
	Proxy   []string
	Nodes   []string
	// Ports has those of the nodes whose sshd is not on 22.
	Ports map[string]int
}

// The files in a lab's folder.
const (
	keyFile   = "id_ed25519"
	hostsFile = "known_hosts"
)

// keyAlias stands for every host, since they have one key.
const keyAlias = "slurmlab"

// SaveKeys puts a lab's keys in the cache folder, where only this user can read them.
func SaveKeys(lab string, privateKey []byte, hostKey string) (folder string, err error) {
	if folder, err = local.Dir(filepath.Join("ssh", lab)); err != nil {
		return "", err
	}
	return folder, errors.Join(
		replace(filepath.Join(folder, keyFile), privateKey),
		replace(filepath.Join(folder, hostsFile), []byte(keyAlias+" "+hostKey+"\n")))
}

// replace never shows half a file to an ssh that is running.
func replace(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "new")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// RemoveKeys undoes SaveKeys. What it cannot remove opens nothing, once the lab is gone.
func RemoveKeys(lab string) {
	if all, err := local.Dir("ssh"); err == nil && filepath.IsLocal(lab) {
		_ = os.RemoveAll(filepath.Join(all, lab))
	}
}

// String is the configuration. It has no wildcard, so that a user's own configuration can include it.
func (l Lab) String() string {
	var text strings.Builder
	host := func(names string, way ...string) {
		text.WriteString("Host " + names + "\n")
		for _, line := range append(way,
			"User "+l.User,
			"IdentityFile "+pathWord(filepath.Join(l.Folder, keyFile)),
			"IdentitiesOnly yes",
			"HostKeyAlias "+keyAlias,
			"UserKnownHostsFile "+pathWord(filepath.Join(l.Folder, hostsFile)),
			"StrictHostKeyChecking yes",
		) {
			text.WriteString("  " + line + "\n")
		}
	}
	if l.Proxy != nil {
		host("login", "ProxyCommand "+noTokens(shell.Join(l.Proxy...)))
	} else {
		address, port, _ := net.SplitHostPort(l.Address)
		host("login", "HostName "+address, "Port "+port)
	}
	host(strings.Join(l.Nodes, " "), "ProxyJump login")
	for _, node := range l.Nodes {
		if port := l.Ports[node]; port != 0 {
			fmt.Fprintf(&text, "Host %s\n  Port %d\n", node, port)
		}
	}
	return text.String()
}

func noTokens(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// pathWord quotes only where it must, since simpler readers than OpenSSH keep the quotes.
func pathWord(path string) string {
	if path = noTokens(path); strings.ContainsAny(path, " \t'\"\\#") {
		return fmt.Sprintf(`"%s"`, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path))
	}
	return path
}
