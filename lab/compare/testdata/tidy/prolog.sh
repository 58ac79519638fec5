#!/bin/sh
# A node with no /tmp isn't fit for jobs.

  test -d /tmp || exit 1
cat <<END
# welcome
END
