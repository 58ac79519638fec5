#!/bin/bash
# Runs every linter, also after one has failed.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/pinned.sh
. scripts/pinned.sh

golangci_lint=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
actionlint=github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

# The files that git has or would add.
sources() {
	git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
		[[ ! -f $file ]] || echo "$file"
	done
}

check_format() {
	local unformatted
	unformatted=$(sources '*.go' | xargs gofmt -l) || return
	[[ -z $unformatted ]] || ! echo "$unformatted"
}

check_scripts() {
	if ! command -v shellcheck >/dev/null; then
		echo "shellcheck is missing. On Debian or Ubuntu: sudo apt-get install shellcheck"
		return 1
	fi
	local file first scripts=() shell='^#!.*[/ ](ba)?sh( |$)'
	while read -r file; do
		read -r first <"$file" || true
		if [[ $file == *.sh || $first =~ $shell ]]; then scripts+=("$file"); fi
	done < <(sources)
	# The image's scripts name one another by their paths in the image.
	shellcheck -x --source-path=SCRIPTDIR:images/rootfs:images/rootfs/usr/lib/slurmlab "${scripts[@]}"
}

# Perl has no flag that makes a warning fail the check.
check_perl() {
	local file said
	for file in $(sources ':!*.txtar' | xargs grep -lE '^(#!/usr/bin/perl|package [A-Z][A-Za-z:]*;$)'); do
		grep -qx 'use warnings;' "$file" || ! echo "$file lacks 'use warnings;'" || return
		said=$(LC_ALL=C perl -Mstrict -wc "$file" 2>&1) && [[ $said == "$file syntax OK" ]] || ! echo "$said" || return
	done
}

# Debian's python3 has the linters, whichever other one is first on the PATH.
python_tool() {
	/usr/bin/python3 -m "$@"
}

check_python_style() {
	local files
	mapfile -t files < <(sources '*.py')
	python_tool flake8 --config lab/python/setup.cfg "${files[@]}"
}

check_python_types() {
	local files
	mapfile -t files < <(sources 'lab/*.py')
	python_tool mypy --config-file lab/python/setup.cfg --cache-dir bin/tools/mypy "${files[@]}"
}

failed=''
check() {
	echo "== $1"
	"${@:2}" || failed+="${failed:+, }$1"
}

check gofmt check_format
check 'go mod tidy' go mod tidy -diff
check 'go vet' go vet ./...
check 'macOS build' env GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go vet -trimpath ./...
check golangci-lint pinned "$golangci_lint" run ./...
check shellcheck check_scripts
check perl check_perl
check flake8 check_python_style
check mypy check_python_types
check actionlint pinned "$actionlint"

if [[ -n $failed ]]; then
	echo "lint failed: $failed" >&2
	exit 1
fi
