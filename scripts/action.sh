#!/bin/bash
# The steps of action.yml: action.sh install|image|up. Its inputs come as LAB_FILE, LAB_SLURM and LAB_NAME.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

options=()
[[ -z $LAB_FILE ]] || options+=(-f "$LAB_FILE")
[[ -z $LAB_SLURM ]] || options+=(--slurm "$LAB_SLURM")
key=$("$root/scripts/image-cache.sh" key "${options[@]}")
archive=$RUNNER_TEMP/$key.tar

case $1 in
install)
	# Go fetches the toolchain that go.mod asks for, so the job's own Go stays as it is.
	GOTOOLCHAIN=auto GOFLAGS=-buildvcs=false GOWORK=off make -C "$root" build
	echo "$root/bin" >>"$GITHUB_PATH"
	printf 'key=%s\narchive=%s\n' "$key" "$archive" >>"$GITHUB_OUTPUT"
	;;
image)
	"$root/scripts/image-cache.sh" fill "$archive" "${options[@]}"
	[[ ! -e $archive ]] || echo saved=true >>"$GITHUB_OUTPUT"
	"$root/bin/slurmlab" image build "${options[@]}"
	;;
up)
	[[ -n $LAB_NAME ]] || exit 0
	if [[ $LAB_NAME == default && ${RUNNER_ENVIRONMENT-} != github-hosted ]]; then
		# Runners may share an engine, but each runs one job at a time. So a lab of this name is from a job that has ended.
		runner=$(printf '%s\n' "$HOSTNAME" "$UID" "${RUNNER_NAME-}" "$RUNNER_TEMP" | shasum -a 256)
		LAB_NAME=runner-${runner:0:12}
		[[ ${SLURMLAB_NAME-} == "$LAB_NAME" ]] || "$root/bin/slurmlab" down --name "$LAB_NAME" # If it is set, the lab is this job's.
		echo "SLURMLAB_NAME=$LAB_NAME" >>"$GITHUB_ENV"
		export SLURMLAB_NAME=$LAB_NAME
	fi
	"$root/bin/slurmlab" up --new --name "$LAB_NAME" "${options[@]}"
	;;
*) echo "usage: $0 install|image|up" >&2 && exit 2 ;;
esac
