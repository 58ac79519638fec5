package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/build"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"
)

// An Image is an image on the engine.
type Image struct {
	ID           string
	Labels       map[string]string
	Architecture string
	Created      time.Time
}

// InspectImage describes an image. IsNotFound tells a missing one from other errors.
func (e *Engine) InspectImage(ctx context.Context, ref string) (Image, error) {
	answer, err := e.api.ImageInspect(ctx, ref)
	if err != nil {
		return Image{}, err
	}
	image := Image{ID: answer.ID, Architecture: answer.Architecture}
	image.Created, _ = time.Parse(time.RFC3339Nano, answer.Created) // One with no date counts as old.
	if answer.Config != nil {
		image.Labels = answer.Config.Labels
	}
	return image, nil
}

// PullImage pulls an image without credentials. It gives up if the registry
// has not begun to answer within patience; the download itself may take longer.
func (e *Engine) PullImage(ctx context.Context, ref string, patience time.Duration) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silent := fmt.Errorf("no answer from the registry in %s", patience)
	timer := time.AfterFunc(patience, func() { cancel(silent) })
	defer timer.Stop()

	stream, err := e.api.ImagePull(ctx, ref, client.ImagePullOptions{})
	if err == nil {
		err = readMessages(stream, func(jsonstream.Message) { timer.Stop() })
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// ImportImage makes an image from the tar archive of a root file system.
// Each change is a Dockerfile instruction, such as LABEL.
func (e *Engine) ImportImage(ctx context.Context, archive io.Reader, ref string, changes ...string) error {
	stream, err := e.api.ImageImport(ctx, client.ImageImportSource{Source: archive, SourceName: "-"}, ref,
		client.ImageImportOptions{Changes: changes})
	if err != nil {
		return err
	}
	return readMessages(stream, func(jsonstream.Message) {})
}

// RemoveImage removes a tag, or an image that has none. The layers under it stay in the build cache.
func (e *Engine) RemoveImage(ctx context.Context, ref string) error {
	_, err := e.api.ImageRemove(ctx, ref, client.ImageRemoveOptions{})
	return err
}

// An ImageBuild is one run of the classic builder.
type ImageBuild struct {
	Context []byte // a tar archive with a Dockerfile at its top
	Tag     string // may be empty
	Args    map[string]string
	Labels  map[string]string
	NoCache bool
	Output  func(line string) // may be nil
}

// BuildImage builds an image and returns its ID. The engine removes the build's
// containers whatever happens, also when this process is killed.
func (e *Engine) BuildImage(ctx context.Context, b ImageBuild) (string, error) {
	options := client.ImageBuildOptions{
		Version: build.BuilderV1, Remove: true, ForceRemove: true,
		NoCache: b.NoCache, Labels: b.Labels, BuildArgs: proxyArgs(e.endpoint.host),
	}
	if b.Tag != "" {
		options.Tags = []string{b.Tag}
	}
	for name, value := range b.Args {
		options.BuildArgs[name] = &value
	}
	answer, err := e.api.ImageBuild(ctx, bytes.NewReader(b.Context), options)
	if err != nil {
		return "", err
	}
	var result build.Result
	lines := lineSplitter{emit: b.Output}
	if e.Info.Podman && b.Output != nil {
		lines.emit = inDockersWords(b.Output)
	}
	err = readMessages(answer.Body, func(m jsonstream.Message) {
		lines.add(m.Stream)
		if m.Aux != nil {
			_ = json.Unmarshal(*m.Aux, &result) // a missing ID is reported below
		}
	})
	lines.add("\n")
	if err == nil && result.ID == "" {
		err = errors.New("the engine ended the build without an image")
	}
	return result.ID, err
}

// readMessages reads and closes a progress stream. The engine reports failure inside it.
func readMessages(stream io.ReadCloser, each func(jsonstream.Message)) error {
	defer func() { _ = stream.Close() }()
	for decoder := json.NewDecoder(stream); ; {
		var message jsonstream.Message
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != nil:
			return errors.New(message.Error.Message)
		}
		each(message)
	}
}

// A lineSplitter turns pieces of build output into whole lines, and drops the empty ones.
type lineSplitter struct {
	emit    func(line string)
	pending string
}

// withoutColour removes the red in which the builder wraps a step's standard error.
var withoutColour = strings.NewReplacer("\x1b[91m", "", "\x1b[0m", "")

func (s *lineSplitter) add(piece string) {
	lines := strings.Split(s.pending+withoutColour.Replace(piece), "\n")
	s.pending = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		if line = strings.TrimRight(line, "\r "); line != "" && s.emit != nil {
			s.emit(line)
		}
	}
}

// A ListedImage is an image with its names. One that has lost them has no Tags.
type ListedImage struct {
	ID   string
	Tags []string
	// LastStep is the instruction that made it.
	LastStep string
}

// Images lists those that have a label, less the steps of builds.
func (e *Engine) Images(ctx context.Context, label string) ([]ListedImage, error) {
	list, err := e.api.ImageList(ctx, client.ImageListOptions{Filters: labelled(label)})
	if err != nil {
		return nil, err
	}
	var images []ListedImage
	for _, each := range list.Items {
		history, err := e.api.ImageHistory(ctx, each.ID)
		if IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		image := ListedImage{ID: each.ID, Tags: slices.DeleteFunc(each.RepoTags, func(tag string) bool { return tag == "<none>:<none>" })}
		if len(history.Items) > 0 {
			image.LastStep = history.Items[0].CreatedBy
		}
		images = append(images, image)
	}
	return images, nil
}

// PruneImage is RemoveImage, but also removes the layers under it that nothing else needs.
// IsConflict tells an image that is in use from other errors.
func (e *Engine) PruneImage(ctx context.Context, ref string) error {
	_, err := e.api.ImageRemove(ctx, ref, client.ImageRemoveOptions{PruneChildren: true})
	return err
}
