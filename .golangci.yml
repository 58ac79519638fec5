version: "2"

run:
  build-tags: [full, soak, compat, suite]
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
    # Imports point only downward. docs/contributing/architecture.md has the layers.
    depguard:
      rules:
        base:
          files: ["**/lab/internal/base/**"]
          deny:
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/slurm}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/model}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/runtime}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/watch}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/evidence}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/change}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/tools}
            - {pkg: github.com/slurmlab/slurmlab/lab$}
        slurm:
          files: ["**/lab/internal/slurm/**"]
          deny:
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/model}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/runtime}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/watch}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/evidence}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/change}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/tools}
            - {pkg: github.com/slurmlab/slurmlab/lab$}
        model:
          files: ["**/lab/internal/model/**"]
          deny:
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/runtime}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/watch}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/evidence}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/change}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/tools}
            - {pkg: github.com/slurmlab/slurmlab/lab$}
        runtime:
          files: ["**/lab/internal/runtime/**"]
          deny:
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/watch}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/evidence}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/change}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/tools}
            - {pkg: github.com/slurmlab/slurmlab/lab$}
        watch:
          files: ["**/lab/internal/watch/**"]
          deny:
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/evidence}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/change}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/tools}
            - {pkg: github.com/slurmlab/slurmlab/lab$}
        evidence:
          files: ["**/lab/internal/evidence/**"]
          deny:
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/change}
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/tools}
            - {pkg: github.com/slurmlab/slurmlab/lab$}
        change:
          files: ["**/lab/internal/change/**"]
          deny:
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/tools}
            - {pkg: github.com/slurmlab/slurmlab/lab$}
        lab:
          files: ["**/lab/*.go"]
          deny:
            - {pkg: github.com/slurmlab/slurmlab/lab/internal/tools}
        docker:
          files: ["**/lab/**", "!**/lab/internal/runtime/engine/**"]
          deny:
            - {pkg: github.com/moby/moby, desc: only runtime/engine talks to Docker}
            - {pkg: github.com/testcontainers, desc: only runtime/engine talks to Docker}
    errcheck:
      exclude-functions:
        # What is only read loses nothing when its Close fails.
        - (io.ReadCloser).Close
        - (*os.Root).Close
        - (*github.com/gofrs/flock.Flock).Close
    misspell:
      ignore-rules: [mosquitto] # a program
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
