"""Finds the hand, the gripper, the camera and the targets among a robot's topics, and says what is wrong."""
