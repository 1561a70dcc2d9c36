resources: [../../base]
configMapGenerator:
- name: settings
  behavior: merge
  literals: [LANGUAGE=de]
