#!/usr/bin/env bash
# Runs a part of the tests again with packed nodes, and in compact labs. The rest need a container or an address for each host,
# or would tell nothing new.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/test.sh ./tests -run '^Test(A[1-3]|D[1-35]|LaunchSetsUp|JobMovesToThePool)' -args -layout packed
scripts/test.sh ./tests -run '^Test(FirstJob|Commands|B[1-3]|D[2-4]|ApplyChangesARunningLab|RESTServes)' -args -layout compact
