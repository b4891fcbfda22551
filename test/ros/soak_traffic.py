"""The floor and the clients of the soak run. As a script, it is a client that vanishes."""

import math
import os
import random
import sys
import time
from dataclasses import replace

import numpy as np
import rclpy
from live_planner import CODES, PATIENCE, request, robot
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor

from tfdp_ros import action, msg, srv
from tfdp_ros.model import Grid
from tfdp_ros.ros import qos
from tfdp_ros.ros.to_messages import pose_message, task_message

DOORS = (15, 45, 75)  # the first row of each, in a wall at x = 5


def floor(door):
    """10 x 10 m, split by a wall with one door, and with a closed lane along the bottom."""
    blocked = np.zeros((100, 100), bool)
    blocked[7:10] = blocked[10:, 49:51] = True
    blocked[door : door + 15, 49:51] = False
    return Grid(blocked, 0.1)


def crossing(name):
    """Up to three robots that use the door. The first has this name, which settles the rest."""
    draw = random.Random(name)
    starts, goals = draw.sample(range(2, 10), 3), draw.sample(range(2, 10), 3)
    rows = zip((name, "mate_1", "mate_2"), starts, goals, (1, 9, 2), strict=True)
    return [robot(who, (x, a), (10 - x, b)) for who, a, b, x in rows][: draw.randint(1, 3)]


def hopeless(name):
    return [robot(name, (1, 0.35), (9, 0.35)), robot("mate_1", (9, 0.35), (1, 0.35))]


def mistaken(name, draw):
    """The tasks and the fields of a bad request, and the status that it has to get."""
    good = crossing(name)[0]
    negative, endless = task_message(good), task_message(good)
    negative.radius, endless.goal = -1.0, pose_message(math.nan, 1)
    return draw.choice(
        [
            ([negative], {}, CODES.INVALID_REQUEST),
            ([endless], {}, CODES.INVALID_REQUEST),
            ([good, good], {}, CODES.INVALID_REQUEST),
            ([replace(good, name=f"{name} é")], {}, CODES.INVALID_REQUEST),
            ([msg.Task(name=name, from_current_pose=True)], {}, CODES.INVALID_REQUEST),
            ([good], {"frame_id": f"odom_{name}"}, CODES.INVALID_REQUEST),
            ([good], {"time_limit": -1.0}, CODES.INVALID_REQUEST),
            ([replace(good, start=(5, 0.85))], {}, CODES.START_BLOCKED),
            ([replace(good, goal=(50, 50))], {}, CODES.GOAL_BLOCKED),
            ([replace(good, goal=(5, 0.35))], {}, CODES.UNREACHABLE),
            (hopeless(name), {"time_limit": 0.02}, CODES.TIMEOUT),
        ]
    )


class Client:
    """A DDS participant of its own, which makes one request at a time."""

    def __init__(self, name, domain):
        self.name, self._context = name, rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=domain)
        self._node = rclpy.create_node(name, context=self._context, enable_rosout=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._service = self._node.create_client(srv.Plan, "/tfdp/plan", qos_profile=qos.QUEUED)
        # Every client hears every answer, and in a short queue the others' push out its own.
        deep = {f"{part}_service_qos_profile": qos.QUEUED for part in ("goal", "result", "cancel")}
        self._action = ActionClient(self._node, action.PlanFleet, "/tfdp/plan_fleet", **deep)
        self._wait(lambda: self._service.service_is_ready() and self._action.server_is_ready())

    def close(self):
        self._action.destroy()
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.try_shutdown()

    def ask(self, number):
        """The name of the request's first robot, its kind, the statuses allowed and the answer."""
        name = f"{self.name}_{number}"
        draw = random.Random(f"kind of {name}")
        way, luck = draw.choice([self.call, self._act]), draw.random()
        if number % 3 == 0:
            tasks, fields, status = mistaken(name, draw)
            return name, "bad", {status}, way(tasks, **fields)
        if luck < 0.05:
            answer = self._act(hopeless(name), cancel=True, time_limit=600.0)
            return name, "cancelled", {CODES.CANCELLED, CODES.TIMEOUT}, answer
        if luck < 0.15:
            answer = self._act(crossing(name), cancel=True)
            return name, "cancelled", {CODES.CANCELLED, CODES.SOLVED}, answer
        return name, "good", {CODES.SOLVED}, way(crossing(name))

    def vanish(self):
        """Leave a goal and some calls open, and die without a word to the middleware."""
        slow = request(action.PlanFleet.Goal, *hopeless(self.name), time_limit=0.1)
        self._result(self._action.send_goal_async(slow)).get_result_async()
        for number in range(3):
            tasks = crossing(f"{self.name}_{number}")
            self._service.call_async(request(srv.Plan.Request, *tasks, forget_others=True))
        time.sleep(0.02)
        os._exit(0)

    def call(self, tasks, **fields):
        call = request(srv.Plan.Request, *tasks, forget_others=True, **fields)
        return self._result(self._service.call_async(call))

    def _act(self, tasks, cancel=False, **fields):
        goal = request(action.PlanFleet.Goal, *tasks, forget_others=True, **fields)
        handle = self._result(self._action.send_goal_async(goal))
        outcome = handle.get_result_async()
        if cancel:
            self._result(handle.cancel_goal_async())
        return self._result(outcome).result

    def _result(self, future):
        self._wait(future.done)
        return future.result()

    def _wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"{self.name} got no answer"
            self._executor.spin_once(timeout_sec=0.05)


if __name__ == "__main__":
    Client(sys.argv[1], int(os.environ["ROS_DOMAIN_ID"])).vanish()
