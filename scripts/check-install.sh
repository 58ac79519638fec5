#!/bin/bash
# Checks what a user gets from the last commit, outside the checkout: the binary from `go install`,
# a module of their own that imports labtest, and the wheel in a new venv. Each must run a job.
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m)
downloads=$(go env GOMODCACHE)/cache/download
work=$(mktemp -d)
lab=install-check-$$

clean_up() {
	[[ ! -x $work/bin/slurmlab ]] || "$work/bin/slurmlab" down --name "$lab"
	rm -rf "$work"
}
trap clean_up EXIT

fail() {
	echo "${0##*/}: $1" >&2
	exit 1
}

# A new repository with one tagged commit, since a CI checkout may be shallow and Go cannot fetch from that.
git init -q "$work/origin"
git archive HEAD | tar -x -C "$work/origin"
git -C "$work/origin" add --all --force
git -C "$work/origin" -c user.name=check -c user.email=check@example.invalid -c commit.gpgsign=false commit -qm Check
git -C "$work/origin" update-ref refs/tags/v0.0.1 HEAD

# git takes the module from there. The module cache is a throwaway one, so that the made-up version stays out
# of the user's; it fills from theirs.
export GIT_CONFIG_COUNT=2
export GIT_CONFIG_KEY_0="url.file://$work/origin.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
export GIT_CONFIG_KEY_1=protocol.file.allow GIT_CONFIG_VALUE_1=always
GOPROXY=file://$downloads,$(go env GOPROXY)
# With -trimpath, what was compiled for an earlier check is used again.
GOFLAGS="$(go env GOFLAGS) -modcacherw -trimpath"
export GOPROXY GOFLAGS GOPRIVATE=$module GOMODCACHE=$work/modules GOWORK=off GIT_ALLOW_PROTOCOL=file
# As dist.sh has it, so that the dependencies are compiled once.
export CGO_ENABLED=0
cd "$work"

echo "== go install"
GOBIN=$work/bin go install "$module/lab/cmd/slurmlab@v0.0.1"
[[ $(bin/slurmlab --version) == 'slurmlab version v0.0.1' ]] || fail "--version prints: $(bin/slurmlab --version)"
bin/slurmlab up --name "$lab"
hosts=$(bin/slurmlab exec --name "$lab" -- srun -N2 hostname </dev/null | sort | xargs)
[[ $hosts == 'node1 node2' ]] || fail "the job printed: $hosts"

echo "== a module that imports labtest"
mkdir importer
cd importer
cat >job_test.go <<GO
package importer

import (
	"testing"

	"$module/lab"
	"$module/lab/labtest"
)

func TestJob(t *testing.T) {
	c := labtest.New(t, lab.Config{})
	out, err := c.Srun(labtest.Context(t), "--nodelist=node2", "hostname")
	if err != nil || out != "node2" {
		t.Fatalf("the job printed %q: %v", out, err)
	}
}
GO
go mod init example.com/importer
go get "$module/lab/labtest@v0.0.1"
go test -count=1 -vet=off -v . | tee log
grep -q '^--- PASS: TestJob' log || fail "the importer's test did not run"
if go mod graph | grep -E 'golangci|actionlint'; then
	fail "an importer depends on a linter"
fi

echo "== the wheel"
cd "$work"
PLATFORMS=$(go env GOOS)-$(go env GOARCH) origin/scripts/dist.sh
# pytest is the system's, so that nothing is downloaded.
/usr/bin/python3 -m venv --system-site-packages venv
venv/bin/pip install --quiet --no-index --find-links origin/dist slurmlab
mv origin/examples/pytest guide
rm -rf origin
[[ $(venv/bin/slurmlab --version) == 'slurmlab version v0.0.1' ]] || fail "the wheel's --version prints: $(venv/bin/slurmlab --version)"
(cd guide && ../venv/bin/python -m pytest --basetemp "$work/tmp")
echo "Each ran a job, in $SECONDS s."
