# An arm that publishes only TF, here a Kinova Gen3. Read against ros2_kortex's source; not tried on hardware.
#
# Prediction needs robot_state_publisher alone; raise its publish_frequency from 20 Hz for earlier alarms.
# The driver has no controller that takes poses, so to execute, add MoveIt Servo as in moveit_servo.yaml.
#
#   ros2 launch robonaut_predict predict.launch.py params_file:=tf_only.yaml model:=intent.yaml gripper:=/joint_states
/**:
  ros__parameters:
    fixed_frame: base_link
    ee_frame: end_effector_link
    gripper_joint: robotiq_85_left_knuckle_joint
    gripper_open: 0.0
    gripper_closed: 0.79
    workspace: [0.25, -0.4, 0.15, 0.7, 0.4, 0.6]  # measure your own
