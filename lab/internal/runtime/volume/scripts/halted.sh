# shellcheck shell=bash
# halted [drop]: while a next plan waits, prints "halted." and each host that has halted for it, or "halted.*" for none.
# With "drop", it first takes back a plan for which none has.
. /usr/lib/slurmlab/common.sh
[[ ${1-drop} == drop ]] || { echo "halted: no verb $1" >&2 && exit 1; }
cd "$VOLUME/next" 2>/dev/null || exit 0
halted=(halted.*)
if [[ -n ${1-} && ! -e ${halted[0]} ]]; then
	rm -rf "$VOLUME/dropped" && mv "$VOLUME/next" "$VOLUME/dropped" && exec rm -r "$VOLUME/dropped"
fi
echo "${halted[@]}"
