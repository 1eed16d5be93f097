# What a task program knows of targets. It holds until the next word on that target, wherever the target is seen.
# Each list is as long as names, or empty to change nothing.
string[] names
string[] kinds    # "pick" or "place"
float64[] priors  # how likely it is to be next, against 1 for a target that has none
bool[] done       # a target that is done raises no alarm
