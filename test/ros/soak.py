"""Good and bad requests from four clients, with cancels, map changes and clients that vanish.

PYTHONPATH=test scripts/env python test/ros/soak.py [REQUESTS]
"""

import bisect
import math
import os
import subprocess
import sys
import tempfile
import time
from array import array
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import soak_traffic
from live_planner import CODES, LivePlanner, ends, faults, nanoseconds
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from soak_traffic import DOORS, Client, crossing, floor

from tfdp_ros import msg
from tfdp_ros.model import Workspace
from tfdp_ros.ros import qos
from tfdp_ros.ros.to_messages import grid_message

CLIENTS = 4
MAP_PERIOD, VANISHING_PERIOD = 0.4, 4.0  # seconds
MOST_GROWTH = 1.1  # of the node's memory, from the first tenth of the requests to the end


class MapChange(NamedTuple):
    workspace: Workspace
    sent: int  # ROS time in nanoseconds
    handled: int  # by when the node had it for sure


class Soak:
    def __init__(self, planner):
        self.planner, self.answers, self.changes = planner, [], []
        self.vanished, self.memory = 0, []
        self._heard = []
        qos.subscribe(
            planner.node, msg.FleetPlan, "/tfdp/fleet_plan", self._heard.append, qos.QUEUED
        )

    def run(self, requests):
        """Returns all that went wrong."""
        self._change_map()
        with ThreadPoolExecutor(CLIENTS) as pool:
            share = math.ceil(requests / CLIENTS)
            clients = [pool.submit(self._ask, f"client_{k}", share) for k in range(CLIENTS)]
            self._disturb(lambda: all(each.done() for each in clients), requests // 10)
        for each in clients:
            each.result()
        self.planner.spin(MAP_PERIOD)
        self.memory.append(self._resident())
        return [*self._answer_faults(), *self._plan_faults(), *self._process_faults()]

    @property
    def plans(self):
        """In order. The topic keeps only the last, so a slow reader can miss some."""
        answered = (answer.plan for *_, answer in self.answers if answer.status == CODES.SOLVED)
        by_id = {plan.id: plan for plan in (*answered, *self._heard)}
        return [by_id[number] for number in sorted(by_id)]

    def _ask(self, name, count):
        client = Client(name, int(self.planner.variables["ROS_DOMAIN_ID"]))
        try:
            for number in range(count):
                self.answers.append(client.ask(number))
        finally:
            client.close()

    def _disturb(self, finished, early):
        while not finished():
            command = [sys.executable, soak_traffic.__file__, f"ghost_{self.vanished}"]
            paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
            with subprocess.Popen(command, env=self.planner.variables | paths) as ghost:
                until = time.monotonic() + VANISHING_PERIOD
                while ghost.poll() is None or (time.monotonic() < until and not finished()):
                    self._change_map()
                    for _ in range(10):
                        self.planner.spin(MAP_PERIOD / 10)
                        if not self.memory and len(self.answers) >= early:
                            self.memory.append(self._resident())
            assert ghost.returncode == 0
            self.vanished += 1

    def _change_map(self):
        """Move the door, by a whole map or by an update."""
        planner, count = self.planner, len(self.changes)
        grid = floor(DOORS[count % len(DOORS)])
        topic, message = "/map", grid_message(grid, "map")
        if count % 2:
            wall = array("b", (grid.blocked[:, 49:51] * 100).ravel().tolist())
            topic, message = (
                "/map_updates",
                OccupancyGridUpdate(x=49, width=2, height=100, data=wall),
            )
        publisher, clock = planner.publisher(type(message), topic), planner.node.get_clock()
        sent = clock.now().nanoseconds
        publisher.publish(message)
        planner.wait(lambda: planner.counter("map changes") > count)
        planner.configure(seed=count)
        self.changes.append(MapChange(Workspace(grid=grid), sent, clock.now().nanoseconds))
        planner.publisher(OccupancyGrid, "/keepout_filter_mask").publish(
            OccupancyGrid()
        )  # malformed

    def _resident(self):
        status = Path(f"/proc/{self.planner.process.pid}/status").read_text()
        return 1024 * int(status.split("VmRSS:")[1].split()[0])

    def _answer_faults(self):
        plans = [plan for plan in self.plans if plan.trajectories]
        known = {plan.id: bool(plan.trajectories) for plan in self.plans}
        # Only after a withdrawal may the node plan the same request again.
        fresh = Counter(plan.trajectories[0].name for plan in plans if known.get(plan.id - 1))
        published = {plan.trajectories[0].name for plan in plans}
        for name, _, allowed, answer in self.answers:
            solved = answer.status == CODES.SOLVED
            if answer.status not in allowed:
                yield f"{name} got the status {answer.status}: {answer.message}"
            if solved and answer.plan.trajectories[0].name != name:
                yield f"{name} got the plan of another request"
            if fresh[name] > 1 or (name in published and not solved):
                yield f"{name} was published more often than it was answered"

    def _plan_faults(self):
        """A plan has to fit the newest map. Only one can be on its way out as that map comes."""
        handled, sent = (
            [getattr(each, key) for each in self.changes] for key in ("handled", "sent")
        )
        oldest = 0  # the map that the node had when it published the plan before
        for plan in self.plans:
            stamp = nanoseconds(plan.header.stamp)
            if plan.trajectories:
                places = ends(plan)
                asked = crossing(plan.trajectories[0].name)
                robots = [replace(each, start=places[each.name][0]) for each in asked]
                maps = self.changes[oldest : bisect.bisect(sent, stamp)]
                if all(found := [faults(each.workspace, plan, *robots) for each in maps]):
                    yield f"plan {plan.id} is not valid: {found[-1:]}"
            oldest = max(bisect.bisect(handled, stamp) - 1, 0)

    def _process_faults(self):
        if "Traceback" in self.planner.log:
            yield self.planner.log[self.planner.log.index("Traceback") :][:2000]
        if self.memory[-1] > MOST_GROWTH * self.memory[0]:
            yield f"the node's memory grew from {self.memory[0]:,} to {self.memory[-1]:,} bytes"

    def summary(self):
        kinds = Counter(kind for _, kind, _, _ in self.answers)
        plans, (early, last) = self.plans, (each / 1e6 for each in self.memory)
        withdrawals = sum(not plan.trajectories for plan in plans)
        return (
            f"{len(self.answers)} requests answered: {dict(kinds)}\n"
            f"{len(self.changes)} map changes, {self.vanished} clients vanished\n"
            f"{len(plans) - withdrawals} plans judged and {withdrawals} withdrawals, "
            f"of {plans[-1].id} published\n"
            f"memory: {early:.1f} MB after a tenth of the requests, {last:.1f} MB at the end"
        )


def main(requests=5000):
    with tempfile.TemporaryDirectory() as folder:
        planner = LivePlanner(Path(folder, "log"))
        try:
            soak = Soak(planner)
            found = soak.run(int(requests))
        finally:
            planner.close()
    print(soak.summary(), f"{len(found)} faults", *found[:20], sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
