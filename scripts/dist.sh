#!/bin/bash
# Builds the command line and a Python wheel for each platform into dist/, with checksums.
# $VERSION overrides the version that git gives, and $PLATFORMS picks some.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
if [[ ! $version =~ ^[A-Za-z0-9.+_-]+$ ]]; then
	echo "${0##*/}: the version '$version' may hold only letters, digits and . + _ -" >&2
	exit 1
fi

rm -rf dist
mkdir dist
for platform in ${PLATFORMS:-linux-amd64 linux-arm64 darwin-amd64 darwin-arm64}; do
	echo "dist/slurmlab-$platform"
	CGO_ENABLED=0 GOOS=${platform%-*} GOARCH=${platform#*-} \
		go build -trimpath -ldflags "-s -w -X main.release=$version" -o "dist/slurmlab-$platform" ./lab/cmd/slurmlab
	python3 lab/python/build_wheel.py "dist/slurmlab-$platform" "$platform" "$version" dist
done
cp LICENSE dist/
cd dist
shasum -a 256 slurmlab-* >SHA256SUMS
