# The lab's image. It keeps to the classic builder, which every engine has.
# The slow layers come first, and each ARG stands just before its first use,
# so that a change rebuilds as little as it can.
ARG BASE=debian:testing-slim
FROM $BASE
# The value is the layout's version: raise it, and image.Layout, when the library cannot run older images.
LABEL slurmlab.image=1

COPY build/ /usr/lib/slurmlab-build/
ARG SUITE=testing
ARG MIRROR=
ARG APT_SETTINGS=
RUN sh /usr/lib/slurmlab-build/system.sh

# debs/ holds the user's own Slurm packages, if there are any.
COPY debs/ /var/cache/slurmlab-debs/
RUN sh /usr/lib/slurmlab-build/slurm.sh

ARG MPI=
RUN [ -z "$MPI" ] || sh /usr/lib/slurmlab-build/install.sh mpich netpipe-mpich2
ARG PACKAGES=
RUN [ -z "$PACKAGES" ] || sh /usr/lib/slurmlab-build/install.sh $PACKAGES

COPY rootfs/ /
RUN /usr/lib/slurmlab/prepare
ENTRYPOINT ["/usr/lib/slurmlab/boot"]

# Last, so that "testing" and the version that it holds share every other layer.
ARG SLURM=testing
RUN sh /usr/lib/slurmlab-build/check-version.sh
