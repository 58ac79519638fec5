package engine

import (
	"context"
	"slices"

	"github.com/moby/moby/client"
)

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
