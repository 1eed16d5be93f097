kind: keyframe
format: 1
stamp: 102.0
targets: {}
tracked: []
...
