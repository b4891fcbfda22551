"""The planner, the executor and the simulated fleet, as three real processes.

As a script it runs a long shift: 20 robots get 200 goals on the move, and an aisle closes midway.
"""

import math
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import oracle
from geometry_msgs.msg import PoseStamped
from live_planner import LivePlanner, robot

from tfdp_ros import bench
from tfdp_ros.formats import load_plan, save_scenario
from tfdp_ros.model import Box, Trajectory
from tfdp_ros.ros import qos
from tfdp_ros.ros.scene_publisher import ScenePublisher
from tfdp_ros.ros.to_messages import task_message


class LiveFleet(LivePlanner):
    def __init__(self, folder, problem, stall=0.0, seed=0):
        self.problem, self._record = problem, folder / "run.json"
        self.goals = {each.name: each.destination for each in problem.robots}
        settings = f"robots:=[{', '.join(self.goals)}]", "margin:=0.1", "pose_source:=pose"
        self._flags = [word for each in settings for word in ("-p", each)]
        super().__init__(folder / "log", *settings)
        save_scenario(problem, folder / "scene.json")
        files = f"--scenario={folder / 'scene.json'}", f"--record={self._record}"
        self.simulator = self.spawn("simulator_node", *files, f"--stall={stall}", f"--seed={seed}")
        self.poses = {}
        for name in self.goals:
            qos.subscribe(self.node, PoseStamped, f"/{name}/pose", self._keeper(name), qos.STREAM)
        self._scene = ScenePublisher(self.node, problem.workspace, "map")
        self.start_executor()

    def _keeper(self, name):
        def keep(message):
            self.poses[name] = message.pose.position.x, message.pose.position.y

        return keep

    def start_executor(self):
        self.diagnostics.clear()
        self.executor = self.spawn("executor_node", "--ros-args", *self._flags)
        self.wait(lambda: len(self.poses) == len(self.goals), 120)
        self.wait(lambda: self.report() and "pose" not in self.report(), 120)

    def report(self, role="executor"):
        statuses = (each.status[0] for each in reversed(self.diagnostics))
        return next((each.message for each in statuses if each.name.endswith(role)), "")

    @property
    def state(self):
        return self.report("planner")

    def send_goal(self, name, goal):
        own = next(each for each in self.problem.robots if each.name == name)
        task = task_message(robot(name, own.start, goal, own.radius, own.max_speed))
        task.from_current_pose = True
        answer = self.call(task)
        if not answer.status:
            self.goals[name] = goal
        return answer

    def all_there(self):
        return all(math.dist(self.poses[name], goal) < 0.1 for name, goal in self.goals.items())

    def wait_for_arrival(self, patience):
        self.wait(lambda: self.all_there() and self.report() == "all have arrived", patience)

    def wait_for_standstill(self):
        before = None
        while not before or max(math.dist(before[n], self.poses[n]) for n in before) > 0.12:
            before = dict(self.poses)
            self.spin(1.5)

    def finish(self):
        """What the robots have really done."""
        self.simulator.terminate()
        assert self.simulator.wait(30) == 0, self.log
        return load_plan(self._record).trajectories

    def faults(self, driven, workspace=None, arrived=0.1):
        robots = [replace(each, goal=self.goals[each.name]) for each in self.problem.robots]
        problem = replace(
            self.problem, robots=robots, workspace=workspace or self.problem.workspace
        )
        return oracle.run_faults(problem, driven, arrived)


def since(driven, poses):
    """The motion from half a second before the robots were at these poses."""
    times = np.arange(0, max(each.times[-1] for each in driven) + 1, 0.05)
    misses = sum(np.hypot(*(each.positions_at(times) - poses[each.name]).T) for each in driven)
    times = times[max(misses.argmin() - 10, 0) :]
    return tuple(
        Trajectory(each.name, times - times[0], each.positions_at(times), np.zeros(len(times)))
        for each in driven
    )


def close_an_aisle(fleet, doors):
    """Shut one of these boxes, just ahead of a robot, and give the new workspace."""

    def is_due(door):
        gaps = [
            abs(np.subtract(at, door.center)) - np.divide(door.size, 2)
            for at in fleet.poses.values()
        ]
        return 1.3 < min(np.hypot(*gap.clip(0)) for gap in gaps) < 1.8

    door = fleet.wait(lambda: next(filter(is_due, doors), None), 120)
    workspace = replace(
        fleet.problem.workspace, obstacles=(*fleet.problem.workspace.obstacles, door)
    )
    poses = dict(fleet.poses)
    fleet.send_workspace(workspace)
    return workspace, poses


def shift(folder, robots=20, goals=200, seed=0):
    """The faults of a run in the warehouse, and the messages of the requests that failed."""
    problem, random = bench.warehouse(seed, robots), np.random.default_rng(seed)
    spots = [each.destination for each in bench.warehouse(seed, 120).robots]
    doors = [Box((x, y), (0.3, 2.0)) for x in (12.5, 22.5) for y in (5.0, 8.0, 15.0)]
    spots = [spot for spot in spots if min(math.dist(spot, each.center) for each in doors) > 1.6]
    fleet, failed = LiveFleet(folder, problem, stall=3.0, seed=seed), []
    try:
        fleet.solve(*problem.robots)
        for number in range(goals):
            if number == goals // 2:
                closed, poses = close_an_aisle(fleet, doors)
            fleet.spin(0.6)
            free = [s for s in spots if min(math.dist(s, g) for g in fleet.goals.values()) > 1.1]
            name = problem.robots[random.integers(robots)].name
            if (answer := fleet.send_goal(name, free[random.integers(len(free))])).status:
                failed.append(answer.message)
        fleet.wait_for_arrival(300)
        driven = fleet.finish()
    finally:
        fleet.close()
    return fleet.faults(driven) + fleet.faults(since(driven, poses), closed), failed


if __name__ == "__main__":
    kept = Path(tempfile.mkdtemp(prefix="tfdp_shift_"))
    faults, failed = shift(kept, seed=int(sys.argv[1]) if sys.argv[1:] else 0)
    print(
        f"{len(faults)} faults and {len(failed)} failed requests; see {kept}",
        *faults,
        *failed,
        sep="\n",
    )
    sys.exit(bool(faults or failed))
