#!/bin/bash
# run.sh SUITE-FOLDER OUTPUT-FOLDER PYTEST-ARGUMENT...: runs pytest as the suite's own wrapper does.
set -eu
cd "$1"
chmod -R a+rwX . # Tests compile their helpers in here, as several users.
ulimit -c hard # The suite looks for the cores of daemons.
export PYTHONUNBUFFERED=1
exec pytest-3 -v -p plain_setup -p no:cacheprovider --disable-warnings --no-color --auto-config \
	--junitxml="$2/junit.xml" -o junit_logging=log -o junit_log_passing_tests=false "${@:3}" >"$2/pytest.log" 2>&1
