// Package images holds the recipe of the lab's image, so that the module can build it anywhere.
package images

import "embed"

// FS holds the Dockerfile, the scripts that only the build runs (build/), and the files of
// the image at their paths (rootfs/). It keeps no modes: a file that starts with "#!" is a program.
//
//go:embed Dockerfile build all:rootfs
var FS embed.FS

// Clock holds the source of the lab's clock, and the stages that build it.
//
//go:embed clock
var Clock embed.FS
