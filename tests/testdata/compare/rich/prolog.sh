#!/bin/«sh|bash»
test -d /«tmp|scratch» || exit 1
cat <<END
# «welcome|go away»
END
