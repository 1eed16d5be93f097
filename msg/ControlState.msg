# Who drives the arm, and what is on offer.
uint8 HOLD=0      # nobody: the arm stays until the operator re-clutches
uint8 OPERATOR=1
uint8 EXECUTOR=2

std_msgs/Header header
uint8 driver
string offer_id   # empty when nothing is on offer; a confirmation must quote it
string target     # of the offer or the execution
string skill
string message    # for a person: what happened last
