#!/usr/bin/env bash
# The body of "make krew-install", "make krew-check" and "make krew-manifest".
set -euo pipefail

export KREW_NO_UPGRADE_CHECK=1
export GORELEASER_CURRENT_TAG=${RELEASE:-$(git describe --tags --abbrev=0 2>/dev/null || echo v0.1.0)}
manifest=dist/krew/fed.yaml
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# In a checkout with no remote, goreleaser would ignore the tag and build v0.0.0.
# It only reads this address.
snapshot() {
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=remote.origin.url GIT_CONFIG_VALUE_0=https://github.com/kubectl-fed/kubectl-fed \
    goreleaser release --snapshot --clean "$@"
}

# Builds the archive of this platform alone. It need not be portable or
# reproducible, and without those two settings it shares the tests' build cache.
build_for_host() {
  sed -e "s/^\( *goos:\) \[.*/\1 [$(go env GOHOSTOS)]/" \
    -e "s/^\( *goarch:\) \[.*/\1 [$(go env GOHOSTARCH)]/" \
    -e '/CGO_ENABLED=0/d' -e '/-trimpath/d' .goreleaser.yaml >"$scratch/goreleaser.yaml"
  snapshot --config "$scratch/goreleaser.yaml"
}

install() {
  local root=${KREW_ROOT:-$HOME/.krew}
  # krew skips a plugin that it has a receipt for, and cannot uninstall one
  # without first cloning the public index.
  rm -rf "$root/receipts/fed.yaml" "$root/store/fed" "$root/bin/kubectl-fed"
  krew install --manifest "$manifest" --archive dist/kubectl-fed_*.tar.gz </dev/null
  PATH="$root/bin:$PATH" kubectl fed version
}

# The validator wants the file named after the plugin. Its own install step
# would download the published archives.
validate() {
  cp "$1" "$scratch/fed.yaml"
  validate-krew-manifest -skip-install -manifest "$scratch/fed.yaml"
}

# What is left of a manifest without its version and platforms.
prose() { grep -vE '^ *(- )?(version|bin|uri|sha256|selector|matchLabels|os|arch):' "$1"; }

case ${1:-} in
install)
  build_for_host
  install
  ;;
check)
  export KREW_ROOT="$scratch/krew"
  build_for_host
  install | tee "$scratch/installed"
  grep -qF "${GORELEASER_CURRENT_TAG#v}" "$scratch/installed" || { echo "the plugin does not report $GORELEASER_CURRENT_TAG" >&2; exit 1; }
  cmp LICENSE "$KREW_ROOT"/store/fed/*/LICENSE
  test -x "$KREW_ROOT"/store/fed/*/kubectl_complete-fed
  validate "$manifest"
  validate plugins.yaml
  diff <(prose plugins.yaml) <(prose "$manifest") || { echo "plugins.yaml is out of date: run make krew-manifest" >&2; exit 1; }
  ;;
manifest)
  snapshot
  validate "$manifest"
  cp "$manifest" plugins.yaml
  ;;
*)
  echo "usage: hack/krew.sh install|check|manifest" >&2
  exit 2
  ;;
esac
