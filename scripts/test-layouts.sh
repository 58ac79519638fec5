#!/usr/bin/env bash
# Runs a part of the tests again with packed nodes, and in compact labs. The rest need a container or an address for each host,
# are compact in "make test" already, or would tell nothing new.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/test.sh --pick 'A1 A2 A3 D1 D2 D3 D5 LaunchSetsUp JobMovesToThePool' ./tests -args -layout packed
scripts/test.sh --pick 'Commands B1 B3 D2 D3 D4 ApplyChangesARunningLab RESTServes' ./tests -args -layout compact
