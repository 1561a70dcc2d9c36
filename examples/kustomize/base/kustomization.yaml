namespace: notes
resources: [namespace.yaml, notes.yaml]
configMapGenerator:
- name: settings
  literals: [LANGUAGE=en]
