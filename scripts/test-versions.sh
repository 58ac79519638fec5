#!/usr/bin/env bash
# Runs the tests that must hold on older Slurm, for each version given, or else for 22.05 and 24.11.
# "make test" runs every test on the default version.
set -euo pipefail
cd "$(dirname "$0")/.."
(($# > 0)) || set -- 22.05 24.11

tests='^Test(FirstJob|Jobs$|UsersAndAccounts|ConfigReachesSlurm|ResetLeavesNoTrace|REST|ImportedSite|CompareFindsNothing|SlurmNoticesSilent|KilledLabStartsAgain|RestartedNodeIsTheBoot|Clock(Ends|Stops)|A1|B[1-3]|C1|D[2-5]|E1E2|E3E4)'
# SHORT=1 keeps .ci/run within its hour.
[[ -z ${SHORT-} ]] || tests='^Test(FirstJob|UsersAndAccounts|ConfigReachesSlurm|RESTServes|KilledLabStartsAgain|ClockEnds|A1|B1|D[2-4]|E1E2)'
for version; do
	echo "Slurm $version"
	SLURMLAB_SLURM=$version scripts/test.sh ./tests -run "$tests"
done
