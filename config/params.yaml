# The settings that most users change. docs/reference.md lists them all; config/robots has complete examples.
# A launch argument, where given, wins over this file.
/**:
  ros__parameters:
    fixed_frame: ""       # empty takes the frame of the first pose
    ee_frame: ""          # follow this TF frame instead of the ee_pose topic
    input_timeout: 0.5    # seconds of silence after which a pose is stale
    gripper_joint: ""
    # gripper_open: 0.04  # the joint's position when open; left out, it is the model's, or else this
    # gripper_closed: 0.0

/**/intent_predictor:
  ros__parameters:
    rate: 10.0            # belief and markers, in Hz
    adapt: true           # learn from each grasp, until the node ends

/**/skill_executor:
  ros__parameters:
    # There is no safe default, so the executor does not start without this box. Nothing avoids collisions.
    # handover.launch.py gives it to the hand-over too, unless that has its own.
    # workspace: [0.2, -0.4, 0.02, 0.7, 0.4, 0.5]
    max_speed: 0.15
    max_following_error: 0.06

/**/handover:
  ros__parameters:
    require_confirmation: true
    max_operator_speed: 1.5
    hold_button: -1       # a joystick button that must be held while the executor drives
