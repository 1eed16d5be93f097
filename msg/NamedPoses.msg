# Where targets are. A target that is not listed keeps its last place.
std_msgs/Header header
string[] names
geometry_msgs/Pose[] poses  # one for each name
string[] removed            # targets that are gone
