# The lab's image. It keeps to the classic builder, which every engine has.
# The slow layers come first, and each ARG stands just before its first use,
# so that a change rebuilds as little as it can.
ARG BASE=debian:testing-slim
FROM $BASE
# The value is the layout's version: raise it, and image.Layout, when the library cannot run older images.
LABEL slurmlab.image=1
ENTRYPOINT ["/usr/lib/slurmlab/boot"]

COPY build/ /usr/lib/slurmlab-build/
ARG SUITE=testing MIRROR= APT_SETTINGS=
RUN /usr/lib/slurmlab-build/system.sh

# debs/ holds the user's own Slurm packages, if there are any.
COPY debs/ /var/cache/slurmlab-debs/
RUN /usr/lib/slurmlab-build/slurm.sh

ARG PACKAGES=
RUN /usr/lib/slurmlab-build/extras.sh

COPY rootfs/ /
RUN /usr/lib/slurmlab/prepare

# Last, so that "testing" and the version that it holds share every other layer.
ARG SLURM=testing
RUN /usr/lib/slurmlab-build/check-version.sh
