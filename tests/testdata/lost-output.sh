#!/bin/sh
# The host command of TestRunExplainsFailures. $1 has the folders out, dir, cwd and tool, and is not shared.
set -e
sbatch -Q --wrap true
sbatch -Q --array 1-2 --error "$1/out/%j" --wrap true
sbatch -Q --chdir "$1/dir" --output /dev/null --wrap true
(cd "$1/cwd" && sbatch -Q --wrap true 2>/dev/null)
printf '#!/bin/sh\ndate >%s/tool/result\n' "$1" >"$1/tool/job"
sbatch -Q "$1/tool/job"
touch "$TMPDIR/left"
echo "$SLURMLAB_LAB $TMPDIR"
exit 3
