# A rectangle of new values for an occupancy grid, from the cell (x, y) on.

std_msgs/Header header
int32 x
int32 y
uint32 width
uint32 height
int8[] data
