package probe

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
)

//go:embed driver.pl
var driverScript string

// A driver is driver.pl, running in a lab. That file describes the messages.
type driver struct {
	to   *io.PipeWriter
	from *io.PipeReader
}

func startDriver(ctx context.Context, on *lab.Container, args ...string) (driver, error) {
	in, to := io.Pipe()
	from, out := io.Pipe()
	cmd := on.Command(ctx, "perl", append([]string{"-e", driverScript, "--"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &stderr
	if err := cmd.Start(); err != nil {
		return driver{}, err
	}
	go func() {
		err := cmd.Wait()
		if _, exited := errors.AsType[*lab.ExitError](err); exited || err == nil {
			err = fmt.Errorf("the program that puts the requests ended: %s", strings.TrimSpace(stderr.String()))
		}
		in.CloseWithError(err)
		out.CloseWithError(err)
	}()
	return driver{to, from}, nil
}

// close lets it end. A call that is under way fails with cause.
func (d driver) close(cause error) {
	_ = d.to.Close()
	d.from.CloseWithError(cause)
}

// call returns the parts of the answer. After an error the driver is of no further use.
func (d driver) call(ctx context.Context, words []string, parts int) (answer []string, err error) {
	defer context.AfterFunc(ctx, func() { d.close(ctx.Err()) })()
	defer func() {
		if err != nil {
			err = cmp.Or(ctx.Err(), err)
		}
	}()
	text := strings.Join(words, "\x00")
	if _, err := d.to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...)); err != nil {
		return nil, err
	}
	var length uint32
	if err := binary.Read(d.from, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	if _, err := io.ReadFull(d.from, data); err != nil {
		return nil, err
	}
	answer = make([]string, parts)
	copy(answer, strings.SplitN(string(data), "\x00", parts))
	return answer, nil
}
