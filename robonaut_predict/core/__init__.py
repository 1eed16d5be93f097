"""What every other package builds on: geometry, TF, targets, the robot's state, the gripper, settings and errors."""
