# shellcheck shell=bash
# Fits a container to a Python of the user's machine, which hostrun/venv has mounted with that machine's /usr.

# Makes the folders of the machine's packages appear where the lab has none of that name. What the lab has stays its own.
# shellcheck disable=SC2016
link_system_folders() {
	perl -e 'my $host = shift;
		for my $parent (qw(/usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/lib /usr/local/share), glob "/usr/lib/*-linux-gnu") {
			opendir my $entries, "$host$parent" or next;
			symlink "$host$parent/$_", "$parent/$_" for grep { -d "$host$parent/$_" } readdir $entries;
		}' /slurmlab-python/host
}

# Puts the machine's libraries where any distribution's loader looks last, in a subfolder that it enters only if it is told to.
link_libraries() {
	local parent links
	for parent in /usr/lib /usr/lib64 /usr/lib/*-linux-gnu; do
		mkdir -p "$parent/glibc-hwcaps"
		for links in /slurmlab-python/libraries/*; do ln -sfn "$links/rest" "$parent/glibc-hwcaps/${links##*/}"; done
	done
}

link_authorities() {
	local file own=/etc/ssl/certs/ca-certificates.crt
	for file in /slurmlab-python/libraries/*/ca-certificates.crt; do
		[[ -e $own || ! -e $file ]] || { mkdir -p "${own%/*}" && ln -sf "$file" "$own"; }
	done
}

# ctypes.util.find_library asks ldconfig. That Python must hear of the libraries that it can load.
cover_ldconfig() {
	[[ ! -L /usr/sbin/ldconfig ]] || return 0
	ln -f /usr/sbin/ldconfig /usr/sbin/ldconfig.own && ln -sf "$LIB/ldconfig" /usr/sbin/ldconfig
}

fit_host_python() {
	link_libraries
	! compgen -G '/slurmlab-python/libraries/*/system-modules' >/dev/null || link_system_folders
	link_authorities
	cover_ldconfig
}
