"""Time parameter calls from the request for a large fleet's plan to its answer.

PYTHONPATH=test scripts/env python test/ros/latency.py [ROBOTS]
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from live_planner import LivePlanner
from soak_traffic import Client

from tfdp_ros import bench

ROUNDS = 3  # only the first has to make the robots' topics


def call(domain, robots):
    """In a process of its own, so that its large messages do not hold up the stopwatch."""
    client = Client("fleet_manager", domain)
    began = time.monotonic()
    answer = client.call(robots, time_limit=120.0)
    ended = time.monotonic()
    client.close()
    return began, ended, answer.status


def measure(planner, pool, problem):
    work = pool.submit(call, int(planner.variables["ROS_DOMAIN_ID"]), problem.robots)
    calls = []
    while not work.done():
        began = time.monotonic()
        planner.configure(goal_window=0.1)
        calls.append((began, time.monotonic()))
        time.sleep(0.01)
    began, ended, status = work.result()
    waits = 1000 * np.array([end - start for start, end in calls if end > began and start < ended])
    print(
        f"status {status} after {ended - began:.2f} s; {len(waits)} parameter calls: "
        f"median {np.median(waits):.1f} ms, longest {waits.max():.1f} ms"
    )


def main(robots=1000):
    problem = bench.large(seed=0, robots=int(robots))
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        planner = LivePlanner(Path(folder, "log"))
        try:
            planner.node.destroy_subscription(planner.subscriptions["/tfdp/fleet_plan"])
            planner.send_workspace(problem.workspace)
            for _ in range(ROUNDS):
                measure(planner, pool, problem)
        finally:
            planner.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
