# The one file to add to KubeFed's. It names the set, so that it can be pruned.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Federation
metadata: {name: kiosk, namespace: kiosk}
spec:
  sources: [{path: clusters.yaml}, {path: kiosk.yaml}]
---
# Without this label, KubeFed no longer takes a running object for its own.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Override
metadata: {name: leave-kubefed}
spec:
  absent: [/metadata/labels/kubefed.io~1managed]
