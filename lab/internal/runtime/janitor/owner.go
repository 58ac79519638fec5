package janitor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/slurmlab/slurmlab/lab/internal/base/background"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/shutdown"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// An owner is this process's folder of claims on one engine.
type owner struct {
	folder  string
	janitor *background.Process
	// Both are held until the process ends, or the owner retires.
	lock     *flock.Flock
	lifeline *os.File
	// earlier is kept from the garbage collector, which would close its lifeline.
	earlier *owner
	retired bool
}

var (
	ownersMu sync.Mutex
	owners   = map[*engine.Engine]*owner{}
	warned   sync.Once
)

// Claim makes everything with the label "key=value" go when this process ends, unless release is called first.
// It does not wait for the janitor to be up; if that fails, a warning goes to standard error.
func Claim(e *engine.Engine, label string) (release func(), err error) {
	ownersMu.Lock()
	defer ownersMu.Unlock()
	o := owners[e]
	if o == nil || !exists(o.folder) { // A cache may be emptied at any time.
		if o, err = newOwner(e); err != nil {
			return nil, err
		}
		o.earlier, owners[e] = owners[e], o
		go o.watchJanitor(e)
	}
	claim := filepath.Join(o.folder, label)
	if err := os.WriteFile(claim, nil, 0o600); err != nil {
		return nil, err
	}
	done := shutdown.Hold()
	return func() {
		defer done()
		ownersMu.Lock()
		defer ownersMu.Unlock()
		_ = os.Remove(claim)
		o.retireIfAlone()
	}, nil
}

// Serving reports whether a janitor is known to be ready to remove this process's labs.
func Serving(e *engine.Engine) bool {
	ownersMu.Lock()
	defer ownersMu.Unlock()
	return owners[e] != nil && !owners[e].retired && owners[e].janitor.Serving()
}

func newOwner(e *engine.Engine) (*owner, error) {
	parent, err := ownersFolder(e)
	if err != nil {
		return nil, err
	}
	o := &owner{folder: filepath.Join(parent, rand.Text())}
	// The lock comes first, so that no sweep sees the folder without it.
	o.lock = flock.New(o.folder + ".lock")
	if err := errors.Join(o.lock.Lock(), os.Mkdir(o.folder, 0o700)); err != nil {
		return nil, fmt.Errorf("record the lab's owner: %w", err)
	}
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = input.Close() }()
	o.lifeline = lifeline
	if o.janitor, err = background.Start(task, o.folder, input); err != nil {
		return nil, errors.Join(err, os.Remove(o.folder), o.letGo())
	}
	return o, nil
}

const warning = `slurmlab: warning: the janitor is not running, so a lab stays behind if this process ends without closing it.
  The janitor is a copy of this program. An init function that cannot run twice should return early when
  SLURMLAB_BACKGROUND_TASK is set. "slurmlab down --all" removes what is left.
  The cause: %v
`

// watchJanitor warns of a janitor that does not come up, or that ends, and sweeps in its place.
func (o *owner) watchJanitor(e *engine.Engine) {
	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(15*time.Second))
	defer cancel()
	err := o.janitor.AwaitUp(ctx)
	if err == nil {
		err = o.janitor.Wait()
	}
	ownersMu.Lock()
	retired := o.retired
	o.retireIfAlone()
	ownersMu.Unlock()
	if !retired {
		warned.Do(func() { fmt.Fprintf(os.Stderr, warning, err) })
		_ = Sweep(context.Background(), e)
	}
}

// retireIfAlone removes the owner's own files if it has no claim, and no janitor to do so later. It needs ownersMu.
func (o *owner) retireIfAlone() {
	if o.retired || o.janitor.Serving() || os.Remove(o.folder) != nil {
		return
	}
	o.retired = true
	o.janitor.Kill() // It may hang in an init function.
	_ = o.letGo()
}

func (o *owner) letGo() error {
	return errors.Join(os.Remove(o.lock.Path()), o.lock.Close(), o.lifeline.Close())
}
