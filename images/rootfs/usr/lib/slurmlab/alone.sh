# shellcheck shell=bash
# Makes a container that "docker run" started, with no plan and no volume, a compact lab.

check_privileges() {
	# Bit 19 is SYS_PTRACE, without which job accounting is silently empty.
	[[ $(</proc/self/status) =~ CapEff:.([0-9a-f]+) ]]
	if ((!(16#${BASH_REMATCH[1]} >> 19 & 1))) || ! unshare --mount true 2>/dev/null; then
		echo "This lab needs: docker run --cap-add SYS_ADMIN --cap-add SYS_PTRACE --security-opt apparmor=unconfined" >&2
		exit 1
	fi
}

prepare_alone() {
	# shellcheck disable=SC2034 # boot reads it
	first_hosts=(accounting:accounting controller:controller login:login node1:node node2:node)
	mount -t tmpfs -o exec,mode=755 tmpfs /run
	ulimit -n 16384 2>/dev/null || true
	[[ -d $PLAN ]] || cp -R "$LIB/default-plan" "$PLAN"
	mkdir -p /shared
	[[ -d $HOST_PLAN ]] || cp -R "$PLAN/hosts/pack.all" "$HOST_PLAN"
	grep -qwF -- "$HOSTNAME" "$PLAN/common/hosts" || echo "127.0.0.1 $HOSTNAME" >>"$PLAN/common/hosts"
}
