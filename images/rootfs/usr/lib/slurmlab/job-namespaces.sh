# shellcheck shell=bash
# Lets Slurm's namespace plugins work in a container. Where a step of this fails, Slurm's log says why a job does.

allow_job_namespaces() {
	"$LIB/order-namespaces" || true
	# A job with a user namespace may mount /proc only if the node has one in which the engine has masked nothing.
	local whole=/run/unmasked/proc
	mountpoint -q "$whole" || { install -d -m 700 "${whole%/*}" "$whole" && mount -t proc -o nosuid,nodev,noexec proc "$whole"; } || true
}
