# The lab's image. It keeps to the classic builder, which every engine has.
# The slow layers come first, and each ARG stands just before its first use,
# so that a change rebuilds as little as it can.
ARG BASE=debian:testing-slim
FROM $BASE
# Every layer has the label, so that all can be found. Its final value comes with the scripts.
LABEL slurmlab.image=1
ENTRYPOINT ["/usr/lib/slurmlab/boot"]

COPY build/ /usr/lib/slurmlab-build/
ARG SUITE=testing MIRROR= APT_SETTINGS=
RUN /usr/lib/slurmlab-build/system.sh

# debs/ holds the user's own Slurm packages, if there are any.
COPY debs/ /var/cache/slurmlab-debs/
RUN /usr/lib/slurmlab-build/slurm.sh

# Host commands use the caller's time zone. From Debian 13 on, old names such as US/Eastern have a package of their own.
RUN /usr/lib/slurmlab-build/install.sh '?or(?exact-name(tzdata),?exact-name(tzdata-legacy))'

# The layout of the scripts: raise it, and image.Layout, when they differ from those of the last release. An earlier one is migrated.
LABEL slurmlab.image=3
COPY rootfs/ /
RUN /usr/lib/slurmlab/prepare
HEALTHCHECK --interval=1s --timeout=20s --start-period=2m CMD ["/usr/lib/slurmlab/healthy"]

# Last, so that labs with other packages share every other layer: slurmlab runs this line again on top of the image that has none.
# openssh-server makes host keys when it is installed, and no layer may hold one.
ARG SLURM=testing PACKAGES=
RUN /usr/lib/slurmlab-build/check-version.sh && /usr/lib/slurmlab-build/extras.sh && rm -f /etc/ssh/ssh_host_* && /usr/lib/slurmlab/fit-packages
