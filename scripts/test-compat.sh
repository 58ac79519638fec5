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

# api_breaks FOLDER prints what has changed incompatibly in each public package of that release.
api_breaks() {
	local packages package name released
	packages=$(go list -C "$1" -buildvcs=false -f '{{if ne .Name "main"}}{{.ImportPath}}{{end}}' ./lab/... | grep -v /internal/)
	for package in $packages; do
		name=${package##*/} released=$1/bin/${package##*/}.api
		if [[ ! -d ${package#"$module"/} ]]; then
			echo "$name: removed"
			continue
		fi
		[[ -s $released ]] || (cd "$1" && pinned "$apidiff" -w "$released" "$package")
		# It exits with 0 whatever it finds.
		pinned "$apidiff" -incompatible "$released" "$package" | sed "s/^- /$name./"
	done
}

mapfile -t releases < <(grep -o '^[^#[:space:]]\+' tests/compat/releases.txt | tac)
if ((${#releases[@]} == 0)); then
	echo "tests/compat/releases.txt names no commit" >&2
	exit 1
fi
go build -buildvcs=false -o bin/compat/slurmlab ./lab/cmd/slurmlab

# The newest comes first. Each leaves out the script tests that the next one has unchanged, or today's tree, where ./tests runs them.
failed='' next=''
for commit in "${releases[@]}"; do
	folder=$PWD/bin/compat/$commit
	unpack "$commit" "$folder"
	echo "== ${commit:0:7}"
	api_breaks "$folder" >"$folder/bin/api-breaks"
	go test -tags compat -count=1 -timeout 30m ./tests/compat "$@" -args -release "$folder" -next "$next" -current "$PWD/bin/compat/slurmlab" ||
		failed+="${failed:+, }${commit:0:7}"
	next=$folder
done

if [[ -n $failed ]]; then
	echo "test-compat failed against $failed" >&2
	exit 1
fi
