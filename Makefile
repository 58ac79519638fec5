.PHONY: build lab-up lab-down lab-shell test test-layouts test-versions test-compat test-suite bench test-cgroup2 test-hosts soak lint

build:
	go build -o bin/slurmlab ./lab/cmd/slurmlab

lab-up: build
	bin/slurmlab up

lab-down: build
	bin/slurmlab down

lab-shell: build
	bin/slurmlab shell

.PHONY: compose dist test-install

# Writes compose/ and the image's default plan again, after a change to the plan.
compose:
	go test ./lab/internal/model/plan -run DefaultPlan -write
	$(MAKE) build
	SLURMLAB_SUBNETS= bin/slurmlab compose --slurm testing --out compose

dist:
	scripts/dist.sh

lint:
	scripts/lint.sh

test-install:
	scripts/check-install.sh

test:
	scripts/test.sh ./...

test-layouts:
	scripts/test-layouts.sh

test-versions:
	scripts/test-versions.sh $(SLURM)

test-compat:
	scripts/test-compat.sh

test-suite:
	scripts/test-suite.sh

bench:
	go test -p 1 ./tests ./lab/internal/model/plan -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 5x -timeout 1h

test-cgroup2:
	scripts/cgroup2-test.sh

test-hosts:
	scripts/test-hosts.sh $(HOSTS)

soak:
	scripts/soak.sh $(PARTS)
