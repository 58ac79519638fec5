// Package logfiles reads a folder of logs for sharing: the end of a long log, and no file that is not text.
package logfiles

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// Of a longer log, only the end is kept.
	longestLog = 8 << 20
	// headSize is how much of a file says whether it is text.
	headSize = 512
	// No secret is longer than this.
	longestSecret = 64 << 10
)

// ErrLong means that an archive has a file that could take minutes to pass over. Folder.Fetch has no such limit.
var ErrLong = errors.New("a file is too long to copy whole")

// A Folder is what was read. Paths begin with the folder's own name.
type Folder struct {
	Logs map[string][]byte
	// LeftOut are the files in which no secret could be found and taken out.
	LeftOut map[string]Binary
}

// A Binary is a file that is not text.
type Binary struct {
	Size   int64
	IsCore bool
}

// NewFolder returns a Folder of which nothing is read yet.
func NewFolder() *Folder { return &Folder{Logs: map[string][]byte{}, LeftOut: map[string]Binary{}} }

// Run runs a command as root where the folder is mounted, and returns its output, also when it fails.
type Run func(ctx context.Context, stdin []byte, argv ...string) ([]byte, error)

// ReadArchive reads the folder from a tar archive. It stops with ErrLong at the first long file.
func (f *Folder) ReadArchive(stream io.Reader) error { return f.readArchive(stream, longestLog) }

func (f *Folder) readArchive(stream io.Reader, longest int64) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case header.Typeflag != tar.TypeReg:
			continue
		case header.Size > longest:
			return ErrLong
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		if !f.leaveOut(header.Name, header.Size, content) {
			f.Logs[header.Name] = content
		}
	}
}

// Fetch reads the folder with commands that seek, so the size of a file costs no time. Every Debian image has them.
func (f *Folder) Fetch(ctx context.Context, run Run, folder string) error {
	listing, err := run(ctx, nil, "find", folder, "-ignore_readdir_race", "-type", "f", "-printf", `%s\0%P\0`)
	if err != nil {
		return err
	}
	parent, base := path.Split(folder)
	var short []byte
	var long []func() error
	for fields := strings.Split(string(listing), "\x00"); len(fields) > 2; fields = fields[2:] {
		size, err := strconv.ParseInt(fields[0], 10, 64)
		if err != nil {
			return err
		}
		if name := base + "/" + fields[1]; size > longestLog {
			long = append(long, func() error { return f.fetchEnd(ctx, run, parent, name, size) })
		} else {
			short = append(short, name+"\x00"...)
		}
	}
	// tar's exit code says little: it also fails for a log that grows while it is read.
	archive, err := run(ctx, short, "tar", "--create", "--directory", parent, "--hard-dereference", "--null", "--files-from=-")
	if len(archive) > 0 {
		err = f.readArchive(bytes.NewReader(archive), int64(len(archive)))
	}
	for _, fetch := range long {
		err = cmp.Or(err, fetch())
	}
	return err
}

func (f *Folder) fetchEnd(ctx context.Context, run Run, parent, name string, size int64) error {
	head, err := run(ctx, nil, "head", "--bytes", strconv.Itoa(headSize), parent+name)
	if err != nil || f.leaveOut(name, size, head) {
		return err
	}
	end, err := run(ctx, nil, "dd", "if="+parent+name, "iflag=skip_bytes,count_bytes", "bs=64K", "status=none",
		fmt.Sprint("skip=", size-longestLog), fmt.Sprint("count=", longestLog))
	if err != nil {
		return err
	}
	// Half a line could hold a secret without the name by which it is known.
	half := min(len(end), longestSecret)
	if at := bytes.IndexByte(end[:half], '\n'); at >= 0 {
		half = at + 1
	}
	f.Logs[name] = append(fmt.Appendf(nil, "[the first %d bytes are left out]\n", size-longestLog+int64(half)), end[half:]...)
	return nil
}

// leaveOut goes by content, since the host's kernel chooses a core's name.
// NUL bytes alone are no sign: a log that was emptied under its daemon begins with them.
func (f *Folder) leaveOut(name string, size int64, content []byte) bool {
	head := content[:min(len(content), headSize)]
	isELF := bytes.HasPrefix(head, []byte("\x7fELF"))
	if !isELF && (utf8.Valid(head) || !bytes.Contains(bytes.Trim(head, "\x00"), []byte{0})) {
		return false
	}
	const typeAt, typeCore = 16, 4 // e_type, in either byte order
	f.LeftOut[name] = Binary{Size: size, IsCore: isELF && len(head) > typeAt+1 && head[typeAt]|head[typeAt+1] == typeCore}
	return true
}
