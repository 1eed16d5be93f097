# The predictor's present state.
std_msgs/Header header
string[] targets             # those that can be predicted now
float64[] probabilities      # one for each target
float64 not_reaching         # what is left of 1
string alarm                 # the target whose alarm stands, or empty
float64 time_to_grasp        # seconds; NaN where there is no estimate
geometry_msgs/Pose[] grasps  # for each target, the hand's pose at its grasp; its present orientation if none is known
bool valid                   # false while poses are missing or unusable: do not blend then
bool holding                 # whether something is in the hand
