package hosts

import (
	"context"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
)

// A Visitor is a short-lived container from which the volumes of a lab can be read while none of its own runs.
type Visitor struct {
	set     *Set
	id      string
	session *session.Session
}

// Visit starts one with the image and volumes of a host.
func (s *Set) Visit(ctx context.Context, like observed.Host, life time.Duration) (*Visitor, error) {
	id, err := s.engine.StartVisitor(ctx, like.ID, life)
	if err != nil {
		return nil, err
	}
	return s.enter(ctx, id)
}

func (s *Set) enter(ctx context.Context, id string) (_ *Visitor, err error) {
	v := &Visitor{set: s, id: id}
	if v.session, err = session.Open(ctx, s.engine, v.id); err != nil {
		v.Close(ctx)
		return nil, err
	}
	return v, nil
}

// Run runs a short command as root.
func (v *Visitor) Run(ctx context.Context, stdin []byte, argv ...string) ([]byte, error) {
	return run(ctx, v.session, "a visitor", session.Request{Dir: "/", Argv: argv, Stdin: stdin})
}

// Close removes it. Should that fail, it removes itself at the end of its life.
func (v *Visitor) Close(ctx context.Context) {
	if v.session != nil {
		v.session.Close()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(3*time.Second))
	defer cancel()
	_ = v.set.engine.Remove(ctx, v.id)
}
