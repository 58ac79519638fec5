package evidence

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/slurmlab/slurmlab/lab/internal/evidence/logfiles"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// A longer file of the user's is data, and not a key.
const longestKey = 16 << 10

// gatherVolume takes the journal and the configuration, and learns the secrets that must not be in the bundle.
// An error means that the secrets are not known.
func (s Source) gatherVolume(ctx context.Context, e *bundle) error {
	var keys, files, events, notes map[string][]byte
	var keysErr, planErr, journalErr, notesErr error
	var all sync.WaitGroup
	all.Go(func() { keys, keysErr = s.copyTree(ctx, e.containers, 0, plan.DataDir+"/keys") })
	all.Go(func() { files, planErr = s.copyTree(ctx, e.containers, 1, plan.PlanDir) })
	all.Go(func() { events, journalErr = s.copyTree(ctx, e.containers, 3, plan.DataDir+"/events") })
	all.Go(func() { notes, notesErr = s.copyTree(ctx, e.containers, 4, plan.DataDir+"/dead") })
	if s.Plan.Config.Clock {
		all.Go(func() {
			// There is no such file until the clock has moved.
			offset, _ := s.copyTree(ctx, e.containers, 2, volume.ClockFile)
			e.ahead, _ = time.ParseDuration(string(offset[path.Base(volume.ClockFile)]) + "s")
		})
	}
	all.Wait()
	if err := cmp.Or(keysErr, planErr); err != nil {
		return err
	}
	users, err := s.siteUsers(ctx, e.containers, files["plan/common/lab.json"])
	if err != nil {
		return err
	}
	e.hideUsers(users)
	for _, key := range keys {
		e.secrets.AddKey(key)
	}
	e.addConfiguration(files)
	e.events = journal.Parse(string(events["events"]))
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		if death, whole := volume.ParseDeath(path.Base(name), string(notes[name])); whole {
			e.deaths = append(e.deaths, death)
		}
	}
	for _, each := range e.containers {
		if each.Exited && journalErr == nil && !journal.StoppedOnPurpose(e.events, each.Name) {
			e.deaths = append(e.deaths, volume.Death{Host: each.Name, How: "has exited"})
		}
	}
	e.miss("the journal", cmp.Or(journalErr, notesErr))
	return nil
}

func (s Source) copyTree(ctx context.Context, containers []observed.Host, first int, from string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, s.readArchive(ctx, containers, first, from, func(stream io.Reader) error { return readTree(stream, files) })
}

// readArchive reads a file or folder of the lab's volume through the engine, for which a container need not run.
// The engine makes one copy at a time from a container, so callers that work side by side each begin with another.
func (s Source) readArchive(ctx context.Context, containers []observed.Host, first int, from string, read func(io.Reader) error) (err error) {
	for i := range min(3, len(containers)) {
		var stream io.ReadCloser
		if stream, err = s.Hosts.Archive(ctx, containers[(first+i)%len(containers)], from); err == nil {
			err = errors.Join(read(stream), stream.Close())
		}
		if err == nil || errors.Is(err, logfiles.ErrLong) {
			break
		}
	}
	if engine.IsNotFound(err) { // The lab did not get as far as making it.
		err = nil
	}
	return err
}

func readTree(stream io.Reader, files map[string][]byte) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if files[header.Name], err = io.ReadAll(archive); err != nil {
			return err
		}
	}
}

var (
	plannedFile = regexp.MustCompile(`^plan/(?:common|(hosts/[^/]+))/root(/.*)$`)
	secretName  = regexp.MustCompile(`(?i)key|secret|passw|token|credential|jwks|\.pem$|^id_`)
	settingsEnd = regexp.MustCompile(`\.(conf|lua|ya?ml|sh)$`)
)

// addConfiguration takes the files that the plan puts in the containers. The rest of the plan, lab.json above all, repeats them unredacted.
func (e *bundle) addConfiguration(files map[string][]byte) {
	withheld := map[string]bool{}
	for name, content := range files {
		parts := plannedFile.FindStringSubmatch(name)
		if parts == nil {
			continue
		}
		host, place := parts[1], parts[2]
		isText := utf8.Valid(content) && !bytes.ContainsRune(content, 0)
		isSettings := isText && (settingsEnd.MatchString(place) || bytes.HasPrefix(content, []byte("#!")))
		isSecret := !isText || secretName.MatchString(path.Base(place))
		if isText {
			e.secrets.LearnSettings(string(content))
		}
		if isSecret && !isSettings && len(content) <= longestKey {
			e.secrets.AddKey(content)
		}
		if isSettings && !isSecret {
			e.add(path.Join("config", host, strings.TrimPrefix(place, "/etc/slurm/")), content)
		} else {
			withheld[place] = true
		}
	}
	if len(withheld) > 0 {
		names := strings.Join(slices.Sorted(maps.Keys(withheld)), "\n")
		e.add("config/withheld.txt", []byte("These files may be secret, and were not saved:\n"+names+"\n"))
	}
}
