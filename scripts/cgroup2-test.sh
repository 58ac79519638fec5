#!/bin/bash
# Runs the scenarios that depend on cgroup v2: on the present engine if its host has it, or else in a guest.
# Each one must pass. One that is missing or skipped is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."

scenarios=(FirstJob C2 D1 D2 D3 ResetRemovesJobCgroups)
# SHORT=1 is for .ci/run.
[[ -n ${SHORT-} ]] || scenarios+=(A1 B3 ClockEndsAJobAtItsLimit Slurm2411SurvivesReset CompactSlurm2411SurvivesReset JobsStartContainers)
packed='^TestD[1-3]'

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
	echo "${0##*/}: $1" >&2
	exit 1
}

cgroups=$(docker info --format '{{.CgroupVersion}}') || cgroups=''
[[ -n $cgroups ]] || fail "this needs the docker command and a running engine: \`docker info\` must work"
# Only the guest has its profiles.
[[ $cgroups == 2 ]] || scenarios+=(AppArmor)

image=$(go run ./lab/cmd/slurmlab image build)
slurm=$(docker image inspect --format '{{index .Config.Labels "slurmlab.slurm"}}' "$image")
# C3 shows a bug of 26.05, and C4 that 26.11 has mended it.
if printf '26.11\n%s\n' "$slurm" | sort --version-sort --check=quiet; then scenarios+=(C4); else scenarios+=(C3); fi

go test -tags full -c -o "$work/tests" ./tests
tests=()
for scenario in "${scenarios[@]}"; do
	mapfile -t found < <("$work/tests" -test.list "^Test$scenario(\$|[A-Z_])")
	((${#found[@]} > 0)) || fail "tests/ has no test for $scenario"
	tests+=("${found[@]}")
done

# One at a time, so that each test takes over the lab of the one before it.
# shellcheck disable=SC2016 # The inner shell expands them.
command=(env SLURMLAB_MAX_LABS=1 bash -c '"${@:3}" -test.run "$1" && "${@:3}" -test.run "$2" -layout packed' both
	"^($(IFS='|' && echo "${tests[*]}"))\$" "$packed" "$work/tests" -test.v -test.parallel=1 -test.timeout=1h)
if [[ $cgroups != 2 ]]; then
	images=(--image "$image")
	for setting in 'slurm: "24.11"' 'clock: true' 'containers: true'; do
		echo "$setting" >"$work/lab.yaml"
		[[ -n ${SHORT-} ]] || images+=(--image "$(go run ./lab/cmd/slurmlab image build -f "$work/lab.yaml")")
	done
	command=("$PWD/scripts/cgroup2-vm.sh" "${images[@]}" "${command[@]}")
fi
(cd tests && SLURMLAB_REQUIRE_CGROUP2=1 "${command[@]}") | tee "$work/log"

if grep -e '--- SKIP' "$work/log" >&2; then
	fail "no test may skip here"
fi
for name in "${tests[@]}"; do
	grep -q "^--- PASS: $name " "$work/log" || fail "$name did not run"
done
for name in "${tests[@]}"; do
	[[ ! $name =~ $packed ]] || (($(grep -c "^--- PASS: $name " "$work/log") == 2)) || fail "$name did not run with packed nodes"
done
echo "All $(grep -c '^--- PASS' "$work/log") tests passed on cgroup v2, in $SECONDS s."
