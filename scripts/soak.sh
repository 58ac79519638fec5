#!/bin/bash
# soak.sh [starts] [kills] [faults] [interrupts] [pairs] [chaos] [mutations] [clock] [replay] [containers] [size] [suite]: looks for rare failures and leaks. With no argument it runs every part.
# STARTS, KILLS, WALKS, STEPS, MOMENTS, RUNS, POLICIES, JOBS, NODES and ROUNDS set their sizes, and SEED repeats the moments of the kills and the verbs of the walks.
set -u
cd "$(dirname "$0")/.." || exit

# go test passes when no test has the name.
soak_test() {
	go test -tags full,soak -count=1 -timeout=0 -v -run "^$1\$" "${package:-./tests}" -args "${@:2}" |
		awk -v passed="--- PASS: $1 " '{ print; fflush() } index($0, passed) == 1 { seen = 1 } END { exit !seen }'
}

suite() {
	local round rounds=${ROUNDS:-3} passed=0
	SECONDS=0
	for ((round = 0; round < rounds; round++)); do
		go test -tags full -race -shuffle=on -count=1 -timeout=60m ./... && passed=$((passed + 1))
	done
	echo "soak: the whole suite passed $passed of $rounds times with -race -shuffle=on, in $SECONDS s"
	((passed == rounds))
}

(($# > 0)) || set -- starts kills faults interrupts pairs chaos mutations clock replay containers size suite
log=$(mktemp)
trap 'rm -f "$log"' EXIT
failed=0
set -o pipefail
for part; do
	case $part in
	starts) soak_test TestSoakColdStarts && soak_test TestSoakStarts -starts="${STARTS:-100}" ;;
	kills) soak_test TestSoakKills -kills="${KILLS:-20}" -seed="${SEED:-0}" ;;
	faults) soak_test TestFaultWalk -walks="${WALKS:-10}" -walk-steps="${STEPS:-100}" -walk-seed="${SEED:-0}" ;;
	interrupts) soak_test TestSoakInterrupts -moments="${MOMENTS:-20}" -seed="${SEED:-0}" ;;
	pairs) soak_test TestFeaturesInPairs -all-pairs -test.parallel=2 ;;
	chaos) soak_test TestSoakChaos -chaos-runs="${RUNS:-50}" -test.parallel=2 ;;
	mutations) package=./lab/compare soak_test TestCompareMissesNoMutation -mutations=. -test.parallel=2 ;;
	clock) soak_test TestClockGivesTheSameByOneJumpAsByMinutes -policies="${POLICIES:-20}" && soak_test TestSoakClock ;;
	replay) soak_test TestSoakReplay -jobs="${JOBS:-150}" ;;
	containers) soak_test TestSoakApptainer ;;
	size) soak_test TestSoakSize -nodes="${NODES:-1000}" ;;
	suite) suite ;;
	*)
		echo "$part is not a part of the soak: choose starts, kills, faults, interrupts, pairs, chaos, mutations, clock, replay, containers, size or suite" >&2
		false
		;;
	esac | tee -a "$log" || failed=1
done
echo
grep -o 'soak: .*' "$log"
exit "$failed"
