# Controller settings that fit a margin of 0.10 m. Merge them into each robot's Nav2 parameters.
# The names are those of Humble, Jazzy and Kilted. They have not been run on a robot.
controller_server:
  ros__parameters:
    controller_frequency: 20.0
    controller_plugins: [FollowPath]
    goal_checker_plugins: [general_goal_checker]

    general_goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.03     # the executor takes a stretch as covered from 0.4 margins
      yaw_goal_tolerance: 0.1
      stateful: false             # a stretch that grows must not count as reached

    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
      required_movement_radius: 0.05   # a robot in a queue moves up by very little
      movement_time_allowance: 15.0

    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.5     # the robot's max_speed
      use_velocity_scaled_lookahead_dist: true
      lookahead_time: 0.4         # a longer look ahead cuts bends by more than the margin
      min_lookahead_dist: 0.2
      max_lookahead_dist: 0.3
      use_rotate_to_heading: true # a reversal comes as a new path that points backwards
      rotate_to_heading_min_angle: 0.5
      allow_reversing: false
      stateful: false
      approach_velocity_scaling_dist: 0.3
      min_approach_linear_velocity: 0.05
      use_regulated_linear_velocity_scaling: true
      regulated_linear_scaling_min_radius: 0.5
      regulated_linear_scaling_min_speed: 0.1
      use_collision_detection: true
      max_allowed_time_to_collision_up_to_carrot: 0.3   # robots pass two margins apart
