// Package imagescripts tests the image's scripts that carry data, on this machine and with no Docker.
package imagescripts
