# The standing plan. It has no trajectories when the plan was withdrawn.

std_msgs/Header header  # the stamp is t = 0
uint64 id               # rises with every plan and every withdrawal
Trajectory[] trajectories
float64 margin          # that the plan keeps, beyond each radius
