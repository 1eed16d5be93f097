# What object_locator knows of each of its objects. Their poses come on `targets`, while they are SEEN or COVERED.
uint8 SEEN=0
uint8 COVERED=1    # by the hand, which has not touched it, so it keeps its place
uint8 HIDDEN=2     # by something else, or the camera cannot be trusted
uint8 TOUCHED=3    # the hand is at it, and may have moved it
uint8 CARRIED=4
uint8 UNCERTAIN=5  # it is not at its last place, or has not been seen yet

std_msgs/Header header
string[] names
uint8[] states
