"""The numbers that the planner and the command need too, apart from the compiled code."""

DEFAULT_MARGIN = 0.1  # metres
HORIZON = 2.0  # seconds of driving that are released ahead of a robot
SMOOTHING = 0.15  # seconds over which poses are averaged
LONGEST_BRAKING = 5.0  # seconds after which a stopped robot counts as at rest, even if it is pushed
RELEASES = ("order", "clock", "all")  # the first is the passing order
