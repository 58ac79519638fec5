package image

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// A builder makes one image.
type builder struct {
	engine   *engine.Engine
	refresh  bool
	progress io.Writer
}

func (b *builder) say(format string, args ...any) {
	_, _ = fmt.Fprintf(b.progress, "image: "+format+"\n", args...)
}

func (b *builder) ensure(ctx context.Context, c BuildContext) (Image, error) {
	ready := func() (Image, bool, error) {
		if b.refresh {
			return Image{}, false, nil
		}
		image, _, err := find(ctx, b.engine, c.Tag)
		return image, err != nil || image.SlurmVersion != "", err
	}
	if image, done, err := ready(); done {
		return image, err
	}
	unlock, err := b.lock(ctx, c.Args["SUITE"])
	if err != nil {
		return Image{}, err
	}
	defer unlock()
	if image, done, err := ready(); done {
		return image, err
	}

	started := time.Now()
	b.say("building %s", c.Tag)
	image, err := b.build(ctx, c)
	if err != nil {
		return Image{}, fmt.Errorf("build the image %s: %w", c.Tag, err)
	}
	b.say("built with Slurm %s in %s", image.SlurmVersion, time.Since(started).Round(time.Second))
	return image, nil
}

// lock is for a whole suite, because its images share their slow layers.
func (b *builder) lock(ctx context.Context, suite string) (unlock func(), err error) {
	name := fmt.Sprintf("image-%s-%.6x", suite, sha256.Sum256([]byte(b.engine.Info.ID)))
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if unlock, err = local.Lock(brief, name); err == nil || brief.Err() == nil || ctx.Err() != nil {
		return unlock, err
	}
	b.say("waiting for another build on Debian %s", suite)
	return local.Lock(ctx, name)
}

func (b *builder) build(ctx context.Context, c BuildContext) (Image, error) {
	// The host's settings and the base's origin change how packages arrive, not which: the tag leaves them out.
	args := withHostSettings(ctx, c.Args)
	base, err := b.base(ctx, source{
		suite: args["SUITE"], architecture: b.engine.Info.Architecture, mirror: args["MIRROR"], settings: args["APT_SETTINGS"],
	})
	if err != nil {
		return Image{}, err
	}
	args["BASE"], c.Args = base, args
	return b.buildLayers(ctx, c)
}

// buildLayers builds on a base that the engine has.
func (b *builder) buildLayers(ctx context.Context, c BuildContext) (Image, error) {
	var version string
	report := b.stepReporter(c.Args)
	id, err := b.run(ctx, c.Files, engine.ImageBuild{Args: c.Args, NoCache: b.refresh, Output: func(line string) {
		report(line)
		if strings.HasPrefix(line, "Step ") {
			version = ""
		} else if slurmVersion.MatchString(line) {
			version = line
		}
	}})
	// The last step prints the version, unless it came from the cache.
	if err == nil && version == "" {
		version, err = b.readVersion(ctx, id)
	}
	if err != nil {
		return Image{}, err
	}
	// A Dockerfile cannot put what it found in a label, so a second build adds the label and the tag.
	id, err = b.run(ctx, dockerfile("FROM "+id), engine.ImageBuild{Tag: c.Tag, Labels: map[string]string{versionLabel: version}})
	return Image{Ref: c.Tag, ID: id, SlurmVersion: version}, err
}

func dockerfile(lines ...string) []File {
	return []File{{Path: "Dockerfile", Mode: 0o644, Data: []byte(strings.Join(lines, "\n"))}}
}

// run runs the engine's builder. Its error holds the last lines of the step that failed.
func (b *builder) run(ctx context.Context, files []File, build engine.ImageBuild) (id string, err error) {
	if build.Context, err = archive(files); err != nil {
		return "", err
	}
	var last tail
	watch := build.Output
	build.Output = func(line string) {
		if strings.HasPrefix(line, "Step ") {
			last = nil
		} else if !builderRemark.MatchString(line) {
			last.add(line)
		}
		if watch != nil {
			watch(line)
		}
	}
	if id, err = b.engine.BuildImage(ctx, build); err != nil {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		return "", fmt.Errorf("%w%s", err, last)
	}
	return id, nil
}

var (
	builderRemark = regexp.MustCompile(`^( --->|Removing intermediate container)`)
	slurmVersion  = regexp.MustCompile(`^\d+\.\d+\.\d+\S*$`)
)

// readVersion asks an image for its Slurm version. It uses a build, not a container
// of its own, because the engine cleans up after a build whose client was killed.
func (b *builder) readVersion(ctx context.Context, id string) (string, error) {
	const file = "/usr/share/slurmlab/slurm-version"
	var version string
	probe, err := b.run(ctx, dockerfile("FROM "+id, "RUN cat "+file), engine.ImageBuild{NoCache: true, Output: func(line string) {
		if slurmVersion.MatchString(line) {
			version = line
		}
	}})
	if err != nil {
		return "", fmt.Errorf("read the image's Slurm version: %w", err)
	}
	if err := b.engine.RemoveImage(ctx, probe); err != nil {
		return "", err
	}
	if version == "" {
		return "", fmt.Errorf("%s in the image holds no Slurm version", file)
	}
	return version, nil
}

// stepReporter says what each slow step does as it starts, and nothing about a cached one.
func (b *builder) stepReporter(args map[string]string) func(line string) {
	steps := map[string]string{
		"/system.sh": "installing MariaDB, munge and s6",
		"/slurm.sh":  "installing Slurm",
		"/prepare":   "making the accounting schema and checking the daemons",
	}
	if args["PACKAGES"] != "" {
		steps["/extras.sh"] = "installing " + args["PACKAGES"]
	}
	var step string
	return func(line string) {
		if strings.HasPrefix(line, "Step ") {
			step = line
		}
		if !strings.HasPrefix(line, " ---> Running in") || !strings.Contains(step, " : RUN ") {
			return
		}
		for mark, doing := range steps {
			if strings.Contains(step, mark) {
				b.say("%s", doing)
			}
		}
	}
}

// A tail is the last lines of a program's output, printed as the end of an error.
type tail []string

const tailLines = 25

func (t *tail) add(line string) {
	*t = append((*t)[max(0, len(*t)+1-tailLines):], line)
}

func (t tail) String() string {
	return strings.Join(append([]string{""}, t...), "\n    ")
}
