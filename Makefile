.PHONY: build lab-up lab-down lab-shell test test-cgroup2 lint

build:
	go build -o bin/slurmlab ./lab/cmd/slurmlab

lab-up: build
	bin/slurmlab up

lab-down: build
	bin/slurmlab down

lab-shell: build
	bin/slurmlab shell

test:
	go test ./...

test-cgroup2:
	scripts/cgroup2-test.sh
