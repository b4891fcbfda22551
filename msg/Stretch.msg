# What is left of the path that a robot has been given. One point if it stands.

string name
float64[] x
float64[] y
float64 yaw  # at the end
