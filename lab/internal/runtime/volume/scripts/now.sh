# shellcheck shell=bash
# now: prints the lab's time, in microseconds.
echo "${EPOCHREALTIME//[.,]/}"
