package image

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/engine"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// registryPatience is how long a registry may stay silent before the lab does without it.
const registryPatience = 10 * time.Second

func officialBase(suite string) string { return "debian:" + suite + "-slim" }

// ownBase names the base that the lab makes from a mirror.
func ownBase(suite, mirror string) string {
	if mirror == "" {
		return "slurmlab-base:" + suite
	}
	return fmt.Sprintf("slurmlab-base:%s-%.6x", suite, sha256.Sum256([]byte(mirror)))
}

// base finds, pulls or makes the Debian image under the lab's, and returns its name.
func (b *builder) base(ctx context.Context, from source) (string, error) {
	own, official := ownBase(from.suite, from.mirror), officialBase(from.suite)
	// A pinned mirror should give the base too, where this machine can make one.
	tryOfficial := from.mirror == "" || checkBootstrap() != nil

	candidates := []string{own}
	if tryOfficial {
		candidates = []string{official, own}
	}
	for _, ref := range candidates {
		if b.refresh {
			break
		}
		if _, err := b.engine.InspectImage(ctx, ref); !engine.IsNotFound(err) {
			return ref, err
		}
	}

	var noRegistry string
	if tryOfficial {
		b.say("pulling %s", official)
		err := b.engine.PullImage(ctx, official, local.Stretch(registryPatience))
		if err == nil || ctx.Err() != nil {
			return official, err
		}
		noRegistry = fmt.Sprintf("cannot pull %s (%v), and ", official, err)
	}
	b.say("making the Debian %s base from a Debian mirror", from.suite)
	if err := bootstrap(ctx, b.engine, from, own); err != nil {
		return "", fmt.Errorf("%scannot make a Debian base on this machine: %w\n"+
			"Load %s into Docker, or name a prebuilt lab image", noRegistry, err, official)
	}
	return own, nil
}
