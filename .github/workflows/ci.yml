name: CI

on:
  push:
    branches: [main]
  pull_request:
  # Debian testing moves on without us.
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false # The test jobs fill that key, with what they compile.
      - uses: actions/cache@v5
        with:
          key: linters-${{ hashFiles('scripts/lint.sh', 'go.mod') }}
          path: bin/tools
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends flake8 mypy python3-pytest
      - run: make lint

  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-layouts, test-versions, test-compat, test-cgroup2, test-install, test-suite]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # test-compat builds the released commits.
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: The image of Debian testing's Slurm
        uses: ./
        with: {name: ""}
      - name: The image of Slurm 24.11
        if: matrix.target == 'test' || matrix.target == 'test-versions' || matrix.target == 'test-suite'
        uses: ./
        with: {name: "", slurm: "24.11"}
      - name: The image of Slurm 22.05
        if: matrix.target == 'test-versions'
        uses: ./
        with: {name: "", slurm: "22.05"}
      - if: matrix.target == 'test' || matrix.target == 'test-compat' || matrix.target == 'test-install'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends python3-venv python3-pytest python3-pytest-xdist python3-paramiko python3-cryptography python3-tz
      - if: matrix.target == 'test-suite'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends debian-archive-keyring
      - run: make ${{ matrix.target }}
        env:
          SLURMLAB_EVIDENCE: ${{ runner.temp }}/evidence
      - name: Upload the evidence of failed tests
        if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: evidence-${{ matrix.target }}
          path: ${{ runner.temp }}/evidence
          if-no-files-found: ignore

  hosts:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: ./
        with: {name: ""}
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends qemu-system-x86 mmdebstrap e2fsprogs debian-archive-keyring
      # As root, for /dev/kvm, and because Ubuntu denies user namespaces to mmdebstrap.
      - run: sudo env "PATH=$PATH" SHORT=${{ github.event_name != 'schedule' && '1' || '' }} make test-hosts

  # The action, as another repository uses it.
  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: ./
      - run: slurmlab exec -- srun -N2 hostname
