#!/usr/bin/env bash
# Gives the running demo two problems, prints its status in colour, and mends it.
set -euo pipefail
export KUBECONFIG=$PWD/.cache/demo/kubeconfig PATH=$PWD/bin:$PATH TERM=xterm
cd examples/shop
{
  kubectl --context eu -n shop patch configmap settings -p '{"data": {"DOMAIN": "test.example"}}'
  kubectl --context ap -n shop create quota room --hard pods=1
  kubectl --context ap -n shop delete pods -l app=frontend
  sleep 3
} >&2
echo '$ kubectl fed status'
script --quiet --return --command 'stty cols 120; kubectl fed status' /dev/null
{
  kubectl --context ap -n shop delete quota room
  kubectl fed apply --force-conflicts
} >&2
