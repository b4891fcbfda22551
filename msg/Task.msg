# What one robot is to do. Units are metres, seconds and radians; z, roll and pitch are ignored.

string name
geometry_msgs/Pose start
geometry_msgs/Pose goal

# 0 takes the node's parameter of that name.
float64 radius
float64 max_speed
float64 max_accel

bool from_current_pose  # ignore `start`
bool parked             # ignore `goal`: the robot stays where it is and the others go round it
bool any_goal_heading   # ignore the goal's orientation
