package image

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

const (
	// MigrationArchive lies in a migrated image, and is unpacked at the root of a container of the former one.
	// That then migrates itself as it next boots, or when it runs MigrationScript with the arguments "live" and the lab's oci.conf.
	MigrationArchive = migrationFolder + ".tar"
	// MigrationScript comes with MigrationArchive.
	MigrationScript = migrationFolder + "/migrate"

	migrationFolder = "/usr/lib/slurmlab-new"
)

//go:embed migrate.sh
var migrationScript []byte

// Migrate returns an image that has today's scripts, on request today's clock, and all else from the one with that ID.
func Migrate(ctx context.Context, e *engine.Engine, id string, clock bool) (Image, error) {
	return (&builder{engine: e, progress: io.Discard}).migrate(ctx, Image{Ref: id, ID: id}, clock)
}

func (b *builder) migrate(ctx context.Context, old Image, clock bool) (Image, error) {
	steps := "COPY new/ " + migrationFolder + "/\nRUN " + MigrationScript + " image\nLABEL " + Label + "=" + strconv.Itoa(Layout)
	c := BuildContext{Files: dockerfile("FROM "+old.ID, steps)}
	if clock {
		c.Files = dockerfileWithClock("FROM "+old.ID, steps)
	}
	c.Files["new/migrate"] = filetree.File{Content: migrationScript, Executable: true}
	for name, file := range embeddedFiles() {
		if name, found := strings.CutPrefix(name, "rootfs/"); found {
			c.Files["new/root/"+name] = file
		}
	}
	name := "migrated-" + c.digest()
	unlock, err := local.Lock(ctx, "image-"+name)
	if err != nil {
		return Image{}, err
	}
	defer unlock()
	image, found, err := find(ctx, b.engine, "slurmlab:"+name)
	if err == nil && !found {
		b.say("%s is from an earlier slurmlab: building slurmlab:%s on it, with today's scripts", old.Ref, name)
		image.Ref = "slurmlab:" + name
		image.ID, err = b.run(ctx, c.Files, engine.ImageBuild{Tag: image.Ref})
	}
	if err != nil {
		return Image{}, fmt.Errorf("give the image %s today's scripts: %w", old.Ref, err)
	}
	image.SlurmVersion, image.Former = old.SlurmVersion, old.ID
	return image, nil
}
