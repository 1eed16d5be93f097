# One step in a demonstration or an execution.
uint8 START=0
uint8 KEYFRAME=1
uint8 FINISH=2
uint8 UNDO=3   # the last keyframe does not count
uint8 ABORT=4  # the run was discarded or stopped early

std_msgs/Header header  # for a KEYFRAME, the moment whose image counts
uint8 event
string skill
string target
string run_id
