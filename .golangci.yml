version: "2"

run:
  build-tags: [full, soak, compat, suite]
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # What is only read loses nothing when its Close fails.
        - (io.ReadCloser).Close
        - (*os.Root).Close
        - (*github.com/gofrs/flock.Flock).Close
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
