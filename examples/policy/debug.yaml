# A change that rules/logging.rego refuses.
apiVersion: kubectl-fed.dev/v1alpha1
kind: Override
metadata: {name: debug}
spec:
  resources: [{name: settings}]
  patch:
    data: {LOG_LEVEL: debug}
