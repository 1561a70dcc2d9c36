resources: [../../base]
replicas:
- {name: notes, count: 3}
