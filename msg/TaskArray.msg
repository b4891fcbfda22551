# Tasks for a whole fleet. An empty frame_id is the map's frame; the stamp is ignored.

std_msgs/Header header
Task[] tasks
bool forget_others  # drop the known robots that `tasks` does not name
