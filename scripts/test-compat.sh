#!/usr/bin/env bash
# Checks that the working tree keeps the promises of each released commit. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/pinned.sh
. scripts/pinned.sh

apidiff=golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f
module=$(go list -m)

# unpack COMMIT FOLDER puts a release's source there, and its binary in the bin/ of that.
unpack() {
	[[ ! -x $2/bin/slurmlab ]] || return 0
	if ! git cat-file -e "$1^{commit}" 2>/dev/null; then
		echo "The released commit $1 is not in this clone. If that is shallow, run: git fetch --unshallow" >&2
		exit 1
	fi
	rm -rf "$2"
	mkdir -p "$2"
	git archive "$1" | tar -x -C "$2"
	go build -C "$2" -buildvcs=false -o bin/slurmlab ./lab/cmd/slurmlab
}

# check_api FOLDER
check_api() {
	local package breaks status=0
	for package in lab lab/labtest lab/profile; do
		local released=$1/bin/${package##*/}.api
		(cd "$1" && pinned "$apidiff" -w "$released" "$module/$package") || return
		# It exits with 0 whatever it finds.
		breaks=$(pinned "$apidiff" -incompatible "$released" "$module/$package") || return
		if [[ -n $breaks ]]; then
			printf 'Incompatible changes in %s:\n%s\n' "$package" "$breaks"
			status=1
		fi
	done
	return $status
}

mapfile -t releases < <(grep -o '^[^#[:space:]]\+' tests/compat/releases.txt)
if ((${#releases[@]} == 0)); then
	echo "tests/compat/releases.txt names no commit" >&2
	exit 1
fi
go build -buildvcs=false -o bin/compat/slurmlab ./lab/cmd/slurmlab

failed=''
for commit in "${releases[@]}"; do
	folder=$PWD/bin/compat/$commit
	unpack "$commit" "$folder"
	echo "== ${commit:0:7}: the Go API"
	check_api "$folder" || failed+="${failed:+, }the Go API of ${commit:0:7}"
	echo "== ${commit:0:7}: commands, script tests and running labs"
	go test -tags compat -count=1 -timeout 30m ./tests/compat "$@" -args -release "$folder" -current "$PWD/bin/compat/slurmlab" ||
		failed+="${failed:+, }the tests against ${commit:0:7}"
done

if [[ -n $failed ]]; then
	echo "test-compat failed: $failed" >&2
	exit 1
fi
