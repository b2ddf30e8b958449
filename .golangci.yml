version: "2"

run:
  build-tags: [spec]

linters:
  default: standard
  enable:
    - bodyclose
    - durationcheck
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, and printing to a terminal
    rules:
      # A test's t comes first, even before a context.
      - path: _test\.go
        linters: [revive]
        text: context-as-argument

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
