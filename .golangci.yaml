version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gochecknoinits
    - godox
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  exclusions:
    rules:
      # A test's helper reads better with its values at the call.
      - {path: _test\.go, linters: [unparam]}
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    depguard:
      rules:
        cobra:
          files: ["$all", "!**/internal/commands/**"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: only internal/commands knows the command line}
        tablewriter:
          files: ["$all", "!**/internal/output/**"]
          deny:
            - {pkg: github.com/olekukonko/tablewriter, desc: only internal/output draws tables}
        testfleet:
          files: ["$all", "!$test", "!**/hack/**"]
          deny:
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/testfleet, desc: the rig is not linked into the plugin}
        pure:
          files:
            - "**/internal/render/**"
            - "**/internal/plan/**"
            - "**/internal/manifest/**"
            - "**/internal/fleet/**"
            - "**/internal/record/**"
            - "**/internal/release/**"
            - "**/internal/report/**"
            - "**/internal/revision/**"
            - "**/internal/secret/**"
            - "**/internal/snapshot/**"
            - "!$test"
          deny:
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/commands, desc: &pure pure packages read nothing and print nothing}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/output, desc: *pure}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/deploy, desc: *pure}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/inspect, desc: *pure}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/load, desc: *pure}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/apply, desc: *pure}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/cluster, desc: *pure}
            - {pkg: k8s.io/client-go/rest, desc: *pure}
            - {pkg: os, desc: *pure}
            - {pkg: net/http, desc: *pure}
        cluster:
          files:
            - "**/internal/cluster/**"
            - "!$test"
          deny:
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/commands, desc: &cluster no import runs upward}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/output, desc: *cluster}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/deploy, desc: *cluster}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/inspect, desc: *cluster}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/load, desc: *cluster}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/apply, desc: *cluster}
        apply:
          files:
            - "**/internal/apply/**"
            - "!$test"
          deny:
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/commands, desc: &apply no import runs upward}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/output, desc: *apply}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/deploy, desc: *apply}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/inspect, desc: *apply}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/load, desc: *apply}
        load:
          files:
            - "**/internal/load/**"
            - "!$test"
          deny:
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/commands, desc: &load no import runs upward}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/output, desc: *load}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/deploy, desc: *load}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/inspect, desc: *load}
        inspect:
          files:
            - "**/internal/inspect/**"
            - "!$test"
          deny:
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/commands, desc: &inspect no import runs upward}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/output, desc: *inspect}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/deploy, desc: *inspect}
        deploy:
          files:
            - "**/internal/deploy/**"
            - "!$test"
          deny:
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/commands, desc: &deploy no import runs upward}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/output, desc: *deploy}
        output:
          files:
            - "**/internal/output/**"
            - "!$test"
          deny:
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/commands, desc: &output no import runs upward}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/deploy, desc: *output}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/inspect, desc: *output}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/apply, desc: *output}
            - {pkg: github.com/kubectl-fed/kubectl-fed/internal/cluster, desc: *output}
        fakes:
          deny:
            - {pkg: k8s.io/client-go/dynamic/fake, desc: &fakes test against real servers with internal/testfleet}
            - {pkg: k8s.io/client-go/kubernetes/fake, desc: *fakes}

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
