package image

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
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

// once returns the image with a tag, and has build make it if that is missing. Builds with one lock wait for each other.
func (b *builder) once(ctx context.Context, tag, lock string, build func() (Image, error)) (Image, error) {
	ready := func() (Image, bool, error) {
		if b.refresh {
			return Image{}, false, nil
		}
		image, _, err := find(ctx, b.engine, tag)
		return image, err != nil || image.SlurmVersion != "", err
	}
	if image, done, err := ready(); done {
		return image, err
	}
	sayOnce := sync.OnceFunc(func() { b.say("waiting for another build on %s", lock) })
	stop := poll.Meanwhile(ctx, time.Second, func(context.Context) { sayOnce() })
	unlock, err := local.Lock(ctx, fmt.Sprintf("image-%.12x", sha256.Sum256([]byte(lock+b.engine.Info.ID))))
	if stop(); err != nil {
		return Image{}, err
	}
	defer unlock()
	if image, done, err := ready(); done {
		return image, err
	}
	started := time.Now()
	b.say("building %s", tag)
	image, err := build()
	if err != nil {
		return Image{}, fmt.Errorf("build the image %s: %w", tag, err)
	}
	b.say("built with Slurm %s in %s", image.SlurmVersion, time.Since(started).Round(time.Second))
	return image, nil
}

// whole runs all of the Dockerfile. Its lock is the suite's, because the images of one share their slow layers.
func (b *builder) whole(ctx context.Context, c BuildContext) (Image, error) {
	return b.once(ctx, c.Tag, "Debian "+c.Args["SUITE"], func() (_ Image, err error) {
		// The host's settings and the base's origin change how packages arrive, not which: the tag leaves them out.
		c.Args = withHostSettings(ctx, c.Args)
		from := source{suite: c.Args["SUITE"], architecture: b.engine.Info.Architecture, mirror: c.Args["MIRROR"], settings: c.Args["APT_SETTINGS"]}
		if c.Args["BASE"], err = b.base(ctx, from); err != nil {
			return Image{}, err
		}
		return b.buildLayers(ctx, c)
	})
}

// onTop makes an image from that of another Spec, which then outlives a failure. steps returns the new ID.
func (b *builder) onTop(ctx context.Context, spec platform.Image, tag string, steps func(from string) (string, error)) (Image, error) {
	return b.once(ctx, tag, tag, func() (Image, error) {
		under, err := Build(ctx, b.engine, spec, b.refresh, b.progress)
		if err != nil {
			return Image{}, err
		}
		id, err := steps("FROM " + under.ID)
		return Image{Ref: tag, ID: id, SlurmVersion: under.SlurmVersion}, err
	})
}

// withPackages runs the Dockerfile's last line on the stock image. That is one step, and each costs the engine a look at every file.
func (b *builder) withPackages(ctx context.Context, spec platform.Image, c BuildContext) (Image, error) {
	_, last, _ := strings.Cut(message.LastLines(string(embeddedFiles()["Dockerfile"].Content), 1), "RUN ")
	step := "RUN export " + shell.Join("SLURM="+c.Args["SLURM"], "PACKAGES="+c.Args["PACKAGES"]) + " && " + last
	return b.onTop(ctx, platform.Image{Slurm: spec.Slurm, Clock: spec.Clock}, c.Tag, func(from string) (string, error) {
		return b.run(ctx, dockerfile(from, step), engine.ImageBuild{Tag: c.Tag, NoCache: b.refresh, Output: b.stepReporter(c.Args)})
	})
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

func dockerfile(lines ...string) filetree.Tree {
	return filetree.Tree{"Dockerfile": {Content: []byte(strings.Join(lines, "\n"))}}
}

// run runs the engine's builder. Its error holds the last lines of the step that failed.
func (b *builder) run(ctx context.Context, files filetree.Tree, build engine.ImageBuild) (id string, err error) {
	if build.Context, err = files.Tar(); err != nil {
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
