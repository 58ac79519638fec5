# shellcheck shell=bash
# await-mark DAEMON: waits for the mark that a daemon leaves when it first listens.
. /usr/lib/slurmlab/common.sh
until_true test -e "$DATA/ready/$1"
