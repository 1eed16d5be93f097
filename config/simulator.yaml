# For nodes that work with the simulator.
/**:
  ros__parameters:
    fixed_frame: world

/**/skill_executor:
  ros__parameters:
    workspace: [0.1, -0.4, 0.0, 0.8, 0.4, 0.45]
