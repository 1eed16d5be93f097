# Franka FR3 with the Franka Hand. Read against franka_ros2's source; not tried on hardware.
#
# Needs franka_robot_state_broadcaster, the franka_gripper node, and a Cartesian controller that subscribes to a
# PoseStamped, such as cartesian_motion_controller from cartesian_controllers. Franka's examples subscribe to nothing.
#
#   ros2 launch robonaut_predict execute.launch.py params_file:=franka.yaml skills:=skills targets:=targets.csv \
#     ee_pose:=/franka_robot_state_broadcaster/current_pose image:=/camera/camera/color/image_raw \
#     wrench:=/franka_robot_state_broadcaster/external_wrench_in_base_frame \
#     gripper:=/franka_gripper/joint_states gripper_cmd:=/franka_gripper/gripper_action \
#     command_pose:=/cartesian_motion_controller/target_frame
/**:
  ros__parameters:
    fixed_frame: fr3_link0
    ee_tip: fr3_hand_tcp          # as the end effector is set in Desk
    command_frame: fr3_link0      # the controller's robot_base_link
    command_tip: fr3_hand_tcp     # the controller's end_effector_link
    gripper_joint: fr3_finger_joint1
    gripper_open: 0.039           # half the width; the driver refuses more than it measured when homing
    gripper_closed: 0.0
    use_wrench: true
    workspace: [0.25, -0.4, 0.02, 0.7, 0.4, 0.6]  # measure your own
