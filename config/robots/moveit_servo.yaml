# Any arm through MoveIt Servo (Jazzy or later), here a UR. Read against Servo's source; not tried on hardware.
#
# Needs servo_node and the controller that it feeds, such as forward_position_controller. Servo ignores poses
# until its command type is switched, and then ignores twists, so the operator must send poses too:
#
#   ros2 service call /servo_node/switch_command_type moveit_msgs/srv/ServoCommandType "{command_type: 2}"
#   ros2 launch robonaut_predict handover.launch.py params_file:=moveit_servo.yaml model:=intent.yaml \
#     skills:=skills targets:=targets.csv image:=/camera/camera/color/image_raw command_pose:=/servo_node/pose_target_cmds
/**:
  ros__parameters:
    fixed_frame: base_link        # Servo's planning frame
    ee_frame: tool0               # the tip of its IK solver
    command_rate: 100.0           # Servo halts 0.1 s after a command's stamp
    max_speed: 0.1
    workspace: [0.25, -0.4, 0.15, 0.7, 0.4, 0.6]  # measure your own
