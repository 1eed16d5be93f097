# The operator is about to grasp a target, or no longer is. Every ALARM ends with a RETRACT.
uint8 ALARM=0
uint8 RETRACT=1

std_msgs/Header header  # the stamp of the pose that decided it
uint8 event
string target
float64 confidence      # 0 to 1
float64 time_to_grasp   # seconds; NaN where there is no estimate
bool needs_confirmation # from a model that was not trained on this task: never act on it unasked
