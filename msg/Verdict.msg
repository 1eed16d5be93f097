# Whether an execution worked.
uint8 UNKNOWN=0
uint8 SUCCESS=1
uint8 FAILURE=2

std_msgs/Header header  # the closing event's
string skill
string target
string run_id
uint8 verdict
uint32 keyframe         # the first that went wrong, from 1; 0 if none did
string reason           # for a person
string saved_run        # the folder that holds a run that was no success
