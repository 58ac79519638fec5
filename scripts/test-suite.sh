#!/bin/bash
# Tests "slurmlab suite" on the tests in Debian's source package of Slurm 24.11. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/debian.sh
. scripts/debian.sh

from=$(mirror)
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
if [[ -z $from || ! -e $keyring ]]; then
	echo "${0##*/}: this needs apt with debian-archive-keyring, and a Debian source in apt or in SLURMLAB_MIRROR" >&2
	exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,source}
echo "deb-src [signed-by=$keyring] $from trixie main" >"$work/sources.list"
# The hooks of an update would change this machine.
cat >"$work/apt.conf" <<-END
	#clear APT::Update;
	Dir::Etc::SourceList "$work/sources.list";
	Dir::Etc::SourceParts "-";
	Dir::State::Lists "$work/lists";
	Dir::Cache "$work";
	APT::Sandbox::User "$(id -un)";
END
(cd "$work" && apt-get -qq -c apt.conf update && apt-get -qq -c apt.conf source --tar-only --download-only slurm-wlm)
tar -xf "$work"/slurm-wlm_24.11*.orig.tar.* -C "$work/source" --strip-components=1 --wildcards '*/testsuite/python'

scripts/test.sh --pick Suite ./tests -tags suite "$@" -args -slurm-source "$work/source"
