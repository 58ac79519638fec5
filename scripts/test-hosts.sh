#!/bin/bash
# test-hosts.sh [HOST...]: runs what depends on the engine, in a guest, on each of docker, podman and rootless-podman.
# rootless-docker can be named too. The tests run inside the guest, since "run" needs an engine on its own machine.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/guest.sh
. scripts/guest.sh

# Docker comes last, since its firewall rules would cut Podman's networks.
hosts=(rootless-podman podman docker)
tests=(FirstJob EnginesDifferencesDoNotShow ResetLeavesNoTrace D2JobThatOutgrowsItsMemoryIsKilled D3JobsAreDeniedEachOthersGPU
	RunMakesThisMachineALoginNode ALabEndsWithItsProcess/kill_-9)
# SHORT=1 is for .ci/run.
[[ -z ${SHORT-} ]] || hosts=(rootless-podman) tests=(EnginesDifferencesDoNotShow)
(($# == 0)) || hosts=("$@")

# engine_of HOST sets its user, its socket, and the commands that start it and load an image.
engine_of() {
	local own=/run/user/1000
	case $1 in
	docker) user=root socket=/var/run/docker.sock start='systemctl start docker' program=docker ;;
	podman) user=root socket=/run/podman/podman.sock start=true program=podman ;;
	rootless-podman) user=tester socket=$own/podman/podman.sock start='systemctl --user start podman.socket' program=podman ;;
	rootless-docker)
		user=tester socket=$own/docker.sock program="docker --host unix://$own/docker.sock"
		start='systemd-run --quiet --user -p Type=notify -p NotifyAccess=all -p Delegate=yes -p TimeoutStartSec=600 -E PATH=/usr/sbin:/usr/bin /usr/share/docker.io/contrib/dockerd-rootless.sh'
		;;
	*) fail "there is no host $1: only docker, podman, rootless-docker and rootless-podman" ;;
	esac
}
for host in "${hosts[@]}"; do engine_of "$host"; done

mkdir "$work/files"
# With the flags of every other build, so that nothing is compiled again. The guest has the newer C library.
go build -o "$work/files/slurmlab" ./lab/cmd/slurmlab
go test -c -tags full -o "$work/files/tests" ./tests
cp -R tests/testdata "$work/files/"
image=$("$work/files/slurmlab" image build)
pattern=$(printf '|^Test%s$' "${tests[@]/\//\$/^}")

start_guest
tar -c -C "$work/files" --owner=0 --group=0 --mode=a+rX . | in_guest root 'mkdir /opt/lab && tar -x -C /opt/lab && loginctl enable-linger tester'
failures=()
for host in "${hosts[@]}"; do
	began=$SECONDS
	engine_of "$host"
	docker save "$image" | in_guest "$user" "$start && $program load --quiet >&2"
	run="cd /opt/lab && SLURMLAB_TIME_SCALE=$SLURMLAB_TIME_SCALE SLURMLAB_TESTS_BINARY=/opt/lab/slurmlab"

	# With nothing set, a user who may not use root's engines must get their own.
	if [[ $user == tester ]]; then
		in_guest tester "$run ./slurmlab doctor --slurm 22.05" </dev/null | tee "$work/log"
		grep -qF " at unix://$socket:" "$work/log" || fail "the lab did not find the socket of $host"
	fi
	missed=()
	in_guest "$user" "$run DOCKER_HOST=unix://$socket ./tests -test.v -test.parallel=1 -test.timeout=1h -test.run '${pattern#|}'" </dev/null |
		tee "$work/log" || missed=(the-run)
	for name in "${tests[@]}"; do
		outcome=PASS
		[[ $host != rootless-* || $name != D3* ]] || outcome=SKIP
		grep -q -e "--- $outcome: Test$name " "$work/log" || missed+=("$name")
	done
	((${#missed[@]} == 0)) || failures+=("$host: ${missed[*]}")
	say "$host took $((SECONDS - began)) s"
done
((${#failures[@]} == 0)) || fail "these failed, skipped or did not run:$(printf '\n  %s' "${failures[@]}")"
echo "All passed on ${hosts[*]}, in $SECONDS s."
