# shellcheck shell=bash
# Go tools are built into bin/ at pinned versions, so that they stay out of go.mod and of every importer's dependencies.
# Source this from the top of the repository.

tools=$PWD/bin/tools

# pinned PACKAGE@VERSION ARGUMENT...
pinned() {
	local program=${1##*/}
	local folder=$tools/${program/@/-}
	program=$folder/${program%@*}
	[[ -x $program ]] || GOBIN=$folder go install "$1" || return
	"$program" "${@:2}"
}
