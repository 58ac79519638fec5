#!/usr/bin/env bash
# test.sh [--pick 'NAME...'] PACKAGE ARGUMENT...: go test, ending in the skipped tests with their reasons, and the slowest.
# --pick runs the tests that begin with Test and a NAME, and fails if a NAME has none. A NAME that ends in $ is a whole one.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/pinned.sh
. scripts/pinned.sh

gotestsum=gotest.tools/gotestsum@v1.13.0
events=$(mktemp)
trap 'rm -f "$events"' EXIT

names=() only=()
if [[ ${1-} == --pick ]]; then
	read -ra names <<<"$2"
	only=(-run "^Test($(IFS='|' && echo "${names[*]}"))")
	shift 2
fi

status=0
pinned "$gotestsum" --format pkgname-and-test-fails --format-hide-empty-pkg --jsonfile "$events" -- \
	-tags full -count=1 -timeout 70m "${only[@]}" "$@" || status=$?
echo "=== Slowest"
pinned "$gotestsum" tool slowest --jsonfile "$events" --num 15

missed() {
	echo "${0##*/}: $1" >&2
	status=1
}
for name in "${names[@]}"; do
	grep -Eq "\"Action\":\"(pass|fail|skip)\".*\"Test\":\"Test${name/%\$/\"}" "$events" || missed "no test ran for the name $name"
done
grep -q '"Action":"pass".*"Test":' "$events" || missed "no test passed"
exit "$status"
