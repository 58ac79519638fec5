#!/bin/bash
# cgroup2-vm.sh [--image IMAGE]... COMMAND...
# Boots a throwaway cgroup v2 Docker host in QEMU, copies each IMAGE to it from the present engine,
# and runs COMMAND with DOCKER_HOST set to it. The guest ends when this script does.
set -euo pipefail
# shellcheck source=scripts/guest.sh
. "$(dirname "$0")/guest.sh"

images=()
while [[ ${1-} == --image && $# -ge 2 ]]; do
	images+=("$2")
	shift 2
done
[[ $# -gt 0 && $1 != -* ]] || fail "usage: $0 [--image IMAGE]... COMMAND..."
need docker docker.io
((${#images[@]} == 0)) || docker image inspect -- "${images[@]}" >/dev/null

start_guest
in_guest root 'systemctl start docker' </dev/null
if ((${#images[@]} > 0)); then
	SECONDS=0
	docker save -- "${images[@]}" | on_guest_docker docker load --quiet >&2
	say "copied the images in $SECONDS s"
fi
on_guest_docker "$@"
