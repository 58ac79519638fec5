#!/bin/bash -p
# Stands for a virtual environment's python in the lab. It runs the host's interpreter with the host's loader and
# libraries, which need not match the lab's. No variable names those, so the programs that Python starts keep the lab's.
# slurmlab puts the values in place of the next line.
links='' program='' user_base=''
loader=$links/python libraries=$links/first${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} glibc=/usr/lib/slurmlab/glibc
# The host's other libraries must come after those that a module brings along. The image's host-python.sh links them there.
rest=(--inhibit-cache --glibc-hwcaps-prepend "${links##*/}")
# OpenSSL loads its providers by a path at which the lab has its own, for another version.
[[ ! -d $links/ossl-modules ]] || export OPENSSL_MODULES=${OPENSSL_MODULES:-$links/ossl-modules}
# A job's home may have another path.
[[ -z $user_base || $user_base == "${HOME-}/.local" ]] || export PYTHONUSERBASE=${PYTHONUSERBASE:-$user_base}
# What the lab preloads, such as its clock, may need a newer glibc than the host's. The lab's then runs both.
if [[ -s /etc/ld.so.preload && -d $glibc ]] && ! "$loader" "${rest[@]}" --library-path "$libraries" "$program" -V &>/dev/null; then
	loader=$glibc/python libraries=$glibc:$libraries
fi
exec "$loader" "${rest[@]}" --library-path "$libraries" --argv0 "$0" "$program" "$@"
