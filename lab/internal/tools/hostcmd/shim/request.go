package shim

import (
	"errors"
	"io"
	"strconv"

	"github.com/slurmlab/slurmlab/lab/internal/base/frames"
)

// A Request is a shim's first message. All later ones are the attendant's own, but for "fail REASON" in place of "exit".
type Request struct {
	PID int
	// Typed and CallerDir are as the caller has them, and Script is sbatch's, if that is a file.
	Typed             []string
	CallerDir, Script string
	Env               []string

	// The rest is as the attendant takes it.
	dir, argv, settings, files string
}

func (r Request) message() []string {
	return []string{strconv.Itoa(r.PID), frames.Pack(r.Typed...), r.CallerDir, r.Script, frames.Pack(r.Env...), r.dir, r.argv, r.settings, r.files}
}

// ReadRequest is for a server.
func ReadRequest(from io.Reader) (Request, error) {
	m, err := frames.Read(from)
	if err != nil || len(m) != 9 || m[1] == "" {
		return Request{}, errors.Join(frames.ErrGarbled, err)
	}
	pid, pidErr := strconv.Atoi(m[0])
	typed, typedErr := frames.Unpack(m[1])
	env, envErr := frames.Unpack(m[4])
	return Request{pid, typed, m[2], m[3], env, m[5], m[6], m[7], m[8]}, errors.Join(pidErr, typedErr, envErr)
}

// Order is the message that has an attendant run the request.
func (r Request) Order(user string, env []string) []string {
	return []string{"run", user, r.dir, frames.Pack(env...), r.argv, r.settings, r.files}
}
