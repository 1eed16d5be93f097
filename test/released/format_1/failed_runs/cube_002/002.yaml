kind: keyframe
format: 1
stamp: 101.0
targets: {}
tracked: []
...
