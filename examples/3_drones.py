"""Eight drones swap sides of a circle. The result is one Crazyswarm2 trajectory for each."""

import math

from tfdp_ros.flight import fit_flight
from tfdp_ros.formats.crazyflie import save_crazyflie
from tfdp_ros.model import Problem, Robot, Workspace
from tfdp_ros.planner import plan

drones = []
for index in range(8):
    x, y = 1.5 * math.cos(index * math.tau / 8), 1.5 * math.sin(index * math.tau / 8)
    drones.append(Robot(f"cf{index + 1}", (x, y), (-x, -y), 0.15, max_speed=1.0, max_accel=2.0))
problem = Problem(Workspace(bounds=(-2, -2, 2, 2)), tuple(drones), margin=0.05)

flight = fit_flight(problem, plan(problem))  # raises NoFlight unless the curves are certified
save_crazyflie(flight, "swap", altitude=1.0)
print(f"swap/ has {len(drones)} flights of {flight.duration:.1f} s.")
