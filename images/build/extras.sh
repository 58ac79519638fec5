#!/bin/sh
# Installs the further packages that the lab asks for.
set -euf

# shellcheck disable=SC2086 # a list of checked names
[ -z "$PACKAGES" ] || "${0%/*}/install.sh" $PACKAGES

# Without libpmix.so (from libpmix-dev), Slurm's PMIx plugin only logs errors at each daemon's start.
[ -n "$(find /usr/lib -name libpmix.so)" ] || find /usr/lib -name 'mpi_pmix*.so' -delete
