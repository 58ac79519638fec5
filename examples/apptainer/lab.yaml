containers: true
build:
  # Debian testing lacks Apptainer, so it comes from sid, on the image's own mirror.
  - |
    apt-get update
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    echo "deb $mirror sid main" >/etc/apt/sources.list.d/sid.list
    apt-get update
    apt-get -y -t testing install apptainer squashfuse
    rm -r /etc/apt/sources.list.d/sid.list /var/lib/apt/lists/*
