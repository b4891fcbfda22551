# Bounds and shapes, alone or on top of the occupancy grid. Each message replaces the last whole.

std_msgs/Header header
float64[] bounds  # xmin, ymin, xmax, ymax; may be empty beside a grid
Circle[] circles
Box[] boxes
Polygon[] polygons
