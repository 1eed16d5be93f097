# The predictor's present state.
std_msgs/Header header
string[] targets
float64[] probabilities  # one for each target
float64 not_reaching
string alarm             # the target whose alarm stands, or empty
float64 time_to_grasp    # seconds; NaN where there is no estimate
