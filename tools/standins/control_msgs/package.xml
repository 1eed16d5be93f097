<?xml version="1.0"?>
<package format="3">
  <name>control_msgs</name>
  <version>0.0.0</version>
  <description>The types of control_msgs that robonaut_predict needs, for machines that lack the real package.</description>
  <maintainer email="maintainers@robonaut-predict.example">The robonaut_predict maintainers</maintainer>
  <license>Apache-2.0</license>
  <depend>action_msgs</depend>
  <depend>sensor_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
