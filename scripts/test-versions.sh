#!/usr/bin/env bash
# Runs the tests that must hold on older Slurm, for each version given, or else for 22.05 and 24.11.
# "make test" runs every test on the default version.
set -euo pipefail
cd "$(dirname "$0")/.."
(($# > 0)) || set -- 22.05 24.11

tests='FirstJob UsersAndAccounts ConfigReachesSlurm RESTServes KilledLabStartsAgain ClockEnds A1 B1 D2 D3 D4 E1E2'
# SHORT=1 is for .ci/run.
[[ -n ${SHORT-} ]] || tests+=' Jobs$ ResetLeavesNoTrace RESTOutlives ImportedSite CompareFindsNothing SlurmNoticesSilent RestartedNodeIsTheBoot ClockStops B3 C1 D5 E3E4 ContainerFails'
for version; do
	echo "Slurm $version"
	SLURMLAB_SLURM=$version scripts/test.sh --pick "$tests" ./tests
done
