# shellcheck shell=bash
# judge-program PATH: says what keeps it from being run, if anything does.
if [[ ! -e $1 ]]; then
	echo "there is no such file in the lab"
elif [[ ! -f $1 || ! -x $1 ]]; then
	echo "that is not a program"
fi
