# shellcheck shell=bash
# The keys and the settings of a lab with SSH. An image that lacks OpenSSH is left for the service sshd to report.

# Not under $DATA: the keys outlive Reset as the port does, so that a client's configuration stays good.
SSH_KEYS=$VOLUME/ssh

has_ssh() { [[ -n ${SSHD_PORT-} && -x /usr/sbin/sshd && -x /usr/bin/ssh ]]; }

# It may be killed at any line and run again.
make_ssh_keys() {
	has_ssh || return 0
	if [[ ! -d $SSH_KEYS ]]; then
		rm -rf "$SSH_KEYS.new"
		mkdir "$SSH_KEYS.new"
		ssh-keygen -q -t ed25519 -N '' -C '' -f "$SSH_KEYS.new/host"
		ssh-keygen -q -t ed25519 -N '' -C '' -f "$SSH_KEYS.new/client"
		mv "$SSH_KEYS.new" "$SSH_KEYS"
	fi
	# The evidence is cleared of whatever is in this folder.
	cp -p "$SSH_KEYS/host" "$DATA/keys/ssh-host.key"
	cp -p "$SSH_KEYS/client" "$DATA/keys/ssh-client.key"
}

# Once for each container, so that the user's own files stay. Through the links, a node that is added later is known at once.
install_ssh() {
	has_ssh && [[ ! -e /etc/ssh/ssh_config.d/slurmlab.conf ]] || return 0
	local key
	key=$(<"$SSH_KEYS/host.pub")
	ln -sf "$SSH_KEYS/host" /etc/ssh/ssh_host_ed25519_key
	ln -sf "$SSH_KEYS/host.pub" /etc/ssh/ssh_host_ed25519_key.pub
	# No host of the lab has a dot in its name. With a key for every name, ssh would take servers outside for impostors.
	# A packed host may vouch under the name of its pack, whose address it has.
	printf '%s %s\n' '*,!*.*' "$key" "$SSH_ADDRESSES,pack.*" "$key" >/etc/ssh/ssh_known_hosts
	ln -sf "$PLAN/common/ssh-hosts" /etc/ssh/shosts.equiv
	ln -sf "$PLAN/common/ssh-hosts" /root/.shosts
	ln -sf "$LIB/ssh/sshrc" /etc/ssh/sshrc
	ln -sf "$LIB/ssh/ssh_config" /etc/ssh/ssh_config.d/slurmlab.conf
}

# after_sshd holds a node back until a job on another could log in to it.
after_sshd() { [[ ! -d $SERVICES/sshd ]] || until_true sshd_settled; }
sshd_settled() { listens "$SSHD_PORT" || [[ -e $SERVICES/sshd/asked || -e $DATA/dead/$HOSTNAME.sshd ]]; }
