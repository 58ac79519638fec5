package image

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
)

// How long a registry may stay silent: when the lab can do without it, and when it cannot.
const (
	registryPatience     = 10 * time.Second
	onlyRegistryPatience = 2 * time.Minute
)

// longestBaseLife keeps a build off a base whose libraries and keys Debian has long left behind.
const longestBaseLife = 60 * 24 * time.Hour

func officialBase(suite string) string { return "debian:" + suite + "-slim" }

// ownBase names the base that the lab makes from a mirror.
func ownBase(suite, mirror string) string {
	if mirror == "" {
		return "slurmlab-base:" + suite
	}
	return fmt.Sprintf("slurmlab-base:%s-%.6x", suite, sha256.Sum256([]byte(mirror)))
}

type cachedBase struct {
	ref string
	engine.Image
}

// chooseBase names the first base of that architecture that is recent. If none is, it names the first old one.
func chooseBase(cached []cachedBase, architecture string, now time.Time) (recent, old string) {
	for _, each := range cached {
		if each.Architecture != architecture {
			continue
		}
		if now.Sub(each.Created) < longestBaseLife {
			return each.ref, ""
		}
		old = cmp.Or(old, each.ref)
	}
	return "", old
}

// base finds, pulls or makes the Debian image under the lab's, and returns its name.
func (b *builder) base(ctx context.Context, from source) (string, error) {
	own, official := ownBase(from.suite, from.mirror), officialBase(from.suite)
	// A pinned mirror should give the base too, where this machine can make one.
	canMake := checkBootstrap(ctx) == nil
	tryOfficial := from.mirror == "" || !canMake

	candidates := []string{own}
	if tryOfficial {
		candidates = append(candidates, official)
	}
	if b.refresh {
		candidates = nil
	}
	var cached []cachedBase
	for _, ref := range candidates {
		if found, err := b.engine.InspectImage(ctx, ref); err == nil {
			cached = append(cached, cachedBase{ref, found})
		} else if !engine.IsNotFound(err) {
			return "", err
		}
	}
	recent, old := chooseBase(cached, from.architecture, time.Now())
	if recent != "" {
		return recent, nil
	}
	renewed, err := b.renewBase(ctx, from, tryOfficial, canMake || old != "")
	if err != nil && old != "" && ctx.Err() == nil {
		b.say("using %s, which is over %d days old, since no newer base can be had", old, longestBaseLife/(24*time.Hour))
		return old, nil
	}
	return renewed, err
}

// renewBase pulls Debian's image, or else makes a base. hasFallback says that the lab can do without the registry.
func (b *builder) renewBase(ctx context.Context, from source, tryOfficial, hasFallback bool) (string, error) {
	own, official := ownBase(from.suite, from.mirror), officialBase(from.suite)
	var noRegistry string
	if tryOfficial {
		b.say("pulling %s", official)
		patience := registryPatience
		if !hasFallback {
			patience = onlyRegistryPatience
		}
		err := b.engine.PullImage(ctx, official, local.Stretch(patience))
		if err == nil {
			// Or later builds would go back to the older base.
			if err := b.engine.RemoveImage(ctx, own); err != nil && !engine.IsNotFound(err) {
				return "", err
			}
			return official, nil
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		noRegistry = fmt.Sprintf("cannot pull %s (%v), and ", official, err)
	}
	b.say("making the Debian %s base from a Debian mirror", from.suite)
	err := bootstrap(ctx, from, func(archive *os.File) error {
		return b.engine.ImportImage(ctx, archive, own, "LABEL "+Label+"="+baseLayout)
	})
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		remedy := fmt.Sprintf("Run `docker pull %s`, which can use your login, or name a prebuilt lab image", official)
		if !tryOfficial {
			remedy = "Check that SLURMLAB_MIRROR names a Debian archive that has " + from.suite
		}
		return "", fmt.Errorf("%scannot make a Debian base on this machine: %w\n%s", noRegistry, err, remedy)
	}
	return own, nil
}
