# A Universal Robots arm with a Robotiq 2F-85. Read against the UR driver's source; not tried on hardware.
#
# Needs tcp_pose_broadcaster, force_torque_sensor_broadcaster, and cartesian_motion_controller from
# cartesian_controllers in place of the trajectory controller.
# Start the driver with your arm's own calibration (ur_calibration, then kinematics_params_file). Without it, the measured
# pose and TF's differ by up to centimetres, and every command is off by as much. `robonaut-predict doctor` measures that.
#
#   ros2 launch robonaut_predict execute.launch.py params_file:=universal_robots.yaml skills:=skills \
#     targets:=targets.csv ee_pose:=/tcp_pose_broadcaster/pose image:=/camera/camera/color/image_raw \
#     wrench:=/force_torque_sensor_broadcaster/wrench \
#     gripper:=/joint_states gripper_cmd:=/robotiq_gripper_controller/gripper_cmd \
#     command_pose:=/cartesian_motion_controller/target_frame
/**:
  ros__parameters:
    fixed_frame: base             # turned half a turn from base_link
    # The pendant's tool centre point. If it is not at zero, add it to the URDF as a fixed link and name that.
    # tool0_controller will not do: it does not hang from tool0.
    ee_tip: tool0
    command_frame: base_link      # the controller's robot_base_link
    command_tip: tool0            # the controller's end_effector_link
    gripper_joint: robotiq_85_left_knuckle_joint
    gripper_open: 0.0
    gripper_closed: 0.79
    use_wrench: true
    workspace: [-0.7, -0.4, 0.02, -0.25, 0.4, 0.6]  # in base; measure your own
