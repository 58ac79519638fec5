#!/usr/bin/env bash
# go test with these arguments, ending in a count of what was skipped, by reason.
set -euo pipefail
cd "$(dirname "$0")/.."
go test -tags full -json -count=1 -timeout 45m "$@" | go run ./scripts/testsummary
