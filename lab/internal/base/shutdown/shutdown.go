// Package shutdown lets the command line exit on a signal without leaving anything half done.
//
// Computing and reading do not heed a context, so a command may never return by itself. Whatever must be
// undone first takes a hold, and the program exits once there is none. In a program that never calls [Exit], holds do nothing.
package shutdown

import (
	"os"
	"sync"
	"time"
)

var (
	mu       sync.Mutex
	holds    int
	lastHeld time.Time
	folders  = map[string]bool{}
)

// Hold keeps Exit waiting until release is called. Its caller must end its work when its context does.
func Hold() (release func()) {
	mu.Lock()
	defer mu.Unlock()
	holds++
	return sync.OnceFunc(func() {
		mu.Lock()
		defer mu.Unlock()
		holds--
		lastHeld = time.Now()
	})
}

// TempDir is os.MkdirTemp for a folder that Exit removes, if remove has not.
func TempDir(parent, pattern string) (folder string, remove func() error, err error) {
	mu.Lock()
	defer mu.Unlock()
	if folder, err = os.MkdirTemp(parent, pattern); err != nil {
		return "", nil, err
	}
	folders[folder] = true
	return folder, func() error {
		err := os.RemoveAll(folder)
		mu.Lock()
		defer mu.Unlock()
		delete(folders, folder)
		return err
	}, nil
}

// Exit ends the process once nothing has been held for the time of grace, in which the command may return by itself.
func Exit(code int, grace time.Duration) {
	awaitNoHold(grace)
	for folder := range folders {
		_ = os.RemoveAll(folder)
	}
	os.Exit(code)
}

// awaitNoHold returns with mu locked, so that nothing new begins.
func awaitNoHold(grace time.Duration) {
	for time.Sleep(grace); ; time.Sleep(grace / 10) {
		mu.Lock()
		if holds == 0 && time.Since(lastHeld) >= grace {
			return
		}
		mu.Unlock()
	}
}
