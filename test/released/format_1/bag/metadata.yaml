rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 5000000000
  files:
  - duration:
      nanoseconds: 5000000000
    message_count: 22
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
  message_count: 22
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 6
    topic_metadata:
      name: /keyframe_events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: robonaut_predict/msg/KeyframeEvent
      type_description_hash: 
        RIHS01_f9f46caad24fe304539c60ec7efec28dc94b849e36c5bae069b6a46bdeae30a0
  - message_count: 4
    topic_metadata:
      name: /targets
      offered_qos_profiles: ''
      serialization_format: cdr
      type: robonaut_predict/msg/NamedPoses
      type_description_hash: 
        RIHS01_3a95e9cee7503ae1262ec62f33f375bcafbfc635163582001a25cd7287361d8b
  - message_count: 4
    topic_metadata:
      name: /gripper
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 4
    topic_metadata:
      name: /ee_pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: 
        RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 4
    topic_metadata:
      name: /image
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: 
        RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
  version: 8
