# shellcheck shell=bash
# What a lab with "containers: true" adds to its hosts.

allow_job_containers() {
	local log=/var/log/slurm/slurmd.stderr
	hash crun || give_up "this image lacks crun: build it from a lab.yaml with containers: true" "$log"
	setpriv --reuid=65534 unshare --user true ||
		give_up "containers: the engine's kernel gives users no namespaces: see user.max_user_namespaces and kernel.unprivileged_userns_clone" "$log"
	[[ -e /dev/fuse ]] || mknod -m 666 /dev/fuse c 10 229 || give_up "containers: the engine does not let a node make /dev/fuse" "$log"
	mount --make-shared / # as systemd does, or Podman warns at every call
	# Podman's images lie on the volume, since the kernel lays no overlay on the engine's own.
	install -d -m 1777 /run/job-containers "$DATA/podman/$HOSTNAME"
	ln -sfn "$DATA/podman/$HOSTNAME" /run/podman-storage
	# Root's Podman has a fixed path, and the jobs of a "slurmlab run" by root are root's.
	mkdir -p /run/podman-storage/0 /var/lib/containers
	ln -sfn /run/podman-storage/0 /var/lib/containers/storage
	[[ -z ${PACKED-} ]] || make_runtime_folders /run
}

# Each user gets IDs for the other users of a container. They follow from the user's own, and so stay when others come and go.
install_container_users() {
	local name uid host pid folders=(/run)
	while IFS=: read -r name uid _; do echo "$name:$((2 ** 30 + uid % 8192 * 65536)):65536"; done <"$PLAN/common/users" >/etc/slurmlab/subuid
	cp /etc/slurmlab/sub{u,g}id
	mv /etc/slurmlab/sub{u,g}id /etc/
	for host in "$RUN"/hosts/*; do
		if [[ -s $host ]] && read -r pid _ <<<"$(<"$host")" && [[ -d /proc/$pid/root/run ]]; then folders+=("/proc/$pid/root/run"); fi
	done
	make_runtime_folders "${folders[@]}"
}

# make_runtime_folders RUN...: as a login would, in each host's own /run.
make_runtime_folders() {
	perl -F: -lane '
		BEGIN { @tops = map { "$_/user" } splice @ARGV; mkdir for @tops }
		for my $own (map { "$_/$F[1]" } @tops) { mkdir $own, 0700; chown $F[1], $F[2], $own or !-d $own or die "$own: $!\n" }
		' "$@" <"$PLAN/common/users"
}
