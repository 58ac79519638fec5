# shellcheck shell=bash
# copies save FOLDER... | restore 'HOST...' FOLDER... | drop: the copies from which a failed upgrade goes back.
# Each verb can be cut short and run again.
set -eu
copies=$DATA/before-upgrade n=0
case $1 in
save)
	rm -rf "$copies"
	mkdir "$copies"
	for folder in "${@:2}"; do cp -a --sparse=always "$folder/." "$copies/$((++n))"; done
	;;
restore)
	for folder in "${@:3}"; do
		[[ -d $copies/$((++n)) ]] || ! echo "the copy of $folder is gone" >&2 || exit 1
		rm -rf "$folder"
		cp -a --sparse=always "$copies/$n" "$folder"
	done
	for host in $2; do rm -f "$DATA/dead/$host".*; done
	;;
drop)
	[[ ! -e $copies ]] || mv -T "$copies" "$copies.$$"
	rm -rf "$copies".*
	;;
*) echo "copies: no verb $1" >&2 && exit 1 ;;
esac
