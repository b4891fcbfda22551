"""Plan from arrays: six robots cross a room, round a pillar."""

import numpy as np

from tfdp_ros.model import Circle, Problem, Workspace
from tfdp_ros.planner import plan
from tfdp_ros.plot import draw

room = Workspace(bounds=(0, 0, 10, 8), obstacles=(Circle(center=(5, 4), radius=1.0),))
starts = np.column_stack([np.full(6, 1.0), np.linspace(1, 7, 6)])
goals = (10, 8) - starts
problem = Problem.from_arrays(room, starts, goals, radius=0.25, max_speed=1.0)

result = plan(problem)
if not result.solved:
    raise SystemExit(f"{result.status}: {result.message}")

for trajectory in result.trajectories:
    x, y = trajectory.positions_at(4.0)
    print(f"{trajectory.name} drives {trajectory.length:.1f} m; after 4 s: ({x:.1f}, {y:.1f})")
draw(problem, result, "crossing.png")
