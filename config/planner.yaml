# The planner's everyday parameters, at their defaults. docs/ros.md lists them all.
/**:
  ros__parameters:
    # Robots that are driven through /tfdp/<robot>/start and /tfdp/<robot>/goal, and their own limits:
    # robots: [r1, r2]
    # r2: {radius: 0.35, max_speed: 1.0}

    pose_source: start      # or pose, amcl_pose, odom or tf
    tf: shared              # per_robot for a TF tree in each robot's namespace

    radius: 0.22            # metres, for a robot that has none of its own
    max_speed: 0.5          # metres per second, likewise
    margin: 0.0             # metres added to every radius

    occupied_threshold: 65  # use 100 for a Nav2 costmap, which is inflated already
    allow_unknown: false

    start_delay: 0.0        # seconds from publishing a plan to its t = 0
    goal_window: 0.1        # seconds of silence that end a burst of goals

    time_limit: 10.0        # seconds
    seed: 0
    device: auto            # auto, cpu, cuda or torch-cpu
