# How well a keyframe fits the skill.
std_msgs/Header header  # the keyframe event's
string skill
string target
string run_id
uint32 keyframe         # from 1
uint32 step             # the skill's step that it is closest to, from 1; 0 if it was not scored
bool ok
float64 deviation       # of its worst feature, in tolerances: above 1 is wrong
string reason           # for a person; empty when ok
