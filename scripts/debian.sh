# shellcheck shell=bash
# How this machine reaches Debian's archive.

# mirror prints nothing on a machine with no such source.
mirror() {
	if [[ -n ${SLURMLAB_MIRROR-} ]]; then
		echo "$SLURMLAB_MIRROR"
		return
	fi
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# Turns off the date checks that this machine's apt has turned off, and no others.
apt_settings() {
	local check
	for check in Check-Valid-Until Check-Date; do
		if [[ $(apt-config shell value "Acquire::$check/b") == "value='false'" ]]; then
			echo "Acquire::$check \"false\";"
		fi
	done
}
