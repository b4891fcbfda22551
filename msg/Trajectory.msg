# A robot moves straight and steadily from sample to sample, and rests at the last forever.

string name
float64[] times  # seconds since the plan's t = 0, rising strictly from 0
float64[] x
float64[] y
float64[] yaw

# The limits that it was planned with.
float64 radius
float64 max_speed
