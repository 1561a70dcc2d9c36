version: 2
project_name: kubectl-fed

# Nothing of the commit, the clock or the machine goes into an archive, so the
# checksums in plugins.yaml can be made before the commit that is tagged.
# hack/krew.sh edits the goos, goarch, env and flags lines for a local install.
builds:
  - main: ./cmd/kubectl-fed
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "1767225600" # 2026-01-01

archives:
  - name_template: "{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - src: LICENSE
        info: {owner: root, group: root, mode: 0644, mtime: "2026-01-01T00:00:00Z"}
      - src: cmd/kubectl-fed/kubectl_complete-fed
        strip_parent: true
        info: {owner: root, group: root, mode: 0755, mtime: "2026-01-01T00:00:00Z"}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Version }}"

release:
  github: {owner: kubectl-fed, name: kubectl-fed}
  prerelease: auto

krews:
  - name: fed
    homepage: https://github.com/kubectl-fed/kubectl-fed
    url_template: "https://github.com/kubectl-fed/kubectl-fed/releases/download/{{ .Tag }}/{{ .ArtifactName }}"
    short_description: Apply one set of manifests to many clusters
    description: |
      Places plain Kubernetes manifests on many clusters, with overrides for
      each, and shows their health as one table. It works from your kubeconfig
      and needs no hub cluster, controller or CRD.
    caveats: |
      For shell completion, link its helper onto your PATH, now and after upgrades:
        ln -sf "${KREW_ROOT:-$HOME/.krew}"/store/fed/*/kubectl_complete-fed "${KREW_ROOT:-$HOME/.krew}"/bin/
    # The manifest is written to dist/krew and pushed to no index.
    skip_upload: true
    repository: {owner: kubectl-fed, name: kubectl-fed}
