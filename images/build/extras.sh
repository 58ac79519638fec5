#!/bin/sh
# Installs the further packages that the lab asks for.
set -euf

# shellcheck disable=SC2086 # a list of checked names
[ -z "$PACKAGES" ] || "${0%/*}/install.sh" $PACKAGES

# apt puts Debian's Slurm in place of the user's if another package needs that version.
set +f
for deb in /var/cache/slurmlab-debs/*.deb; do
	[ -e "$deb" ] || continue
	name=$(dpkg-deb --field "$deb" Package)
	[ "$(dpkg-query --show --showformat '${db:Status-Status} ${Version}' "$name")" = "installed $(dpkg-deb --field "$deb" Version)" ] || {
		echo "installing \"$PACKAGES\" replaced or removed your own $name: put your own build of the package that needs it in the debs folder" >&2
		exit 1
	}
done
