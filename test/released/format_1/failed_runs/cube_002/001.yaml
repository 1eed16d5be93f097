kind: keyframe
format: 1
stamp: 100.0
targets: {}
tracked: []
...
