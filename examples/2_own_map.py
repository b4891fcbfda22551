"""Random tasks on your own map: `python 2_own_map.py floor.yaml`. With none, on the warehouse."""

import sys

from tfdp_ros.bench.random_tasks import random_tasks
from tfdp_ros.formats import find_scenario, load_map, save_plan
from tfdp_ros.model import Workspace
from tfdp_ros.planner import plan
from tfdp_ros.plot import draw

bundled = find_scenario("warehouse").with_name("warehouse_map.yaml")
floor = Workspace(grid=load_map(sys.argv[1] if len(sys.argv) > 1 else bundled))
problem = random_tasks(floor, 20, radius=0.22, max_speed=0.5, margin=0.05, seed=1)

result = plan(problem)
if not result.solved:
    raise SystemExit(f"{result.status}: {result.message}")

save_plan(result, "shift_plan.json")
draw(problem, result, "shift.html")
print(f"The last robot arrives after {result.makespan:.0f} s. Open shift.html to watch.")
