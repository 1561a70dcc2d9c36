#!/usr/bin/env bash
# The body of "make demo". Its argument is the folder that holds kubectl.
set -euo pipefail

tools=$1
export KUBECONFIG="$PWD/.cache/demo/kubeconfig" PATH="$PWD/bin:$tools:$PATH"

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

.cache/demo-fleet up
show kubectl fed apply -f examples/shop/fed.yaml --wait
show kubectl fed status -f examples/shop/fed.yaml

cat <<END

The clusters are still up. To try more:

  export KUBECONFIG=$(printf %q "$KUBECONFIG")
  export PATH=$(printf %q "$PWD/bin:$tools"):"\$PATH"
  cd examples/shop
  kubectl fed clusters
  kubectl fed render --clusters eu configmap/settings
  kubectl --context eu -n shop delete deployment payments
  kubectl fed status
  kubectl fed apply --wait

"make demo-down" ends them.
END
