# A solid rectangle with full side lengths, turned by yaw about its centre (x, y).

float64 x
float64 y
float64 size_x
float64 size_y
float64 yaw
