// Package shim is the process that a host command's caller sees. It stands for the client in the lab: it has that
// client's streams, gets its signals, and ends as it ends.
//
// It runs from an init function, which Go calls soon after those of its imports. With no regexp among them, that is
// before the packages that compile their patterns at start.
package shim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Command is the first argument that makes this program a shim. The place, and the client's command line, follow.
const Command = "run-shim"

// A Place is what a shim must know of its lab.
type Place struct {
	// Socket is the server's, if there is one.
	Socket string `json:",omitempty"`
	// Work is where a job runs if its caller's folder is not shared. It is empty for a lab that stays, which has /shared for that.
	Work string `json:",omitempty"`
	// Shared are the folders that this machine and the lab both see.
	Shared []string `json:",omitempty"`
}

func init() {
	encoded, argv, isShim := Arguments()
	if !isShim {
		return
	}
	var p Place
	if err := json.Unmarshal(encoded, &p); err != nil {
		Fail(argv[0], fmt.Errorf("%s is only for slurmlab's own commands to call", Command))
	}
	if server, err := connect(p.Socket); err == nil {
		Fail(argv[0], p.Run(server, argv, os.Environ()))
	}
}

// Arguments are this process's, if it is a shim.
func Arguments() (place []byte, argv []string, isShim bool) {
	if len(os.Args) < 4 || os.Args[1] != Command {
		return nil, nil, false
	}
	return []byte(os.Args[2]), os.Args[3:], true
}

// Fail ends the process for a reason that is not the client's.
func Fail(client string, err error) {
	say("%s: %v", client, err)
	os.Exit(1)
}

func say(format string, args ...any) {
	_, _ = fmt.Fprintf(os.Stderr, "slurmlab: "+format+"\n", args...)
}

// connect blocks where package net would fail, when very many call at once.
func connect(socket string) (io.ReadWriter, error) {
	// Once the server has gone, anybody could make a folder of that name.
	if folder, err := os.Lstat(filepath.Dir(socket)); socket == "" || err != nil || int(folder.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return nil, os.ErrNotExist
	}
	descriptor, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Connect(descriptor, &syscall.SockaddrUnix{Name: socket})
	}
	return os.NewFile(uintptr(descriptor), socket), err
}
