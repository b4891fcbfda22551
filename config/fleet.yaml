# What fleet.launch.py gives both the planner and the executor. docs/fleet.md explains it.
/**:
  ros__parameters:
    margin: 0.10        # metres by which a robot may be off its path, and a little more
    pose_source: tf     # or pose or odom; amcl_pose comes too seldom
    tf: per_robot       # as Nav2's bringup has it
    pose_timeout: 0.5   # seconds of silence after which a robot is stopped
