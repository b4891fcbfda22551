"""Draw the scene and the standing plan for RViz, with robots that move along their paths."""

import itertools
from collections.abc import Callable, Collection

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from tfdp_ros.plot.scene import extent
from tfdp_ros.ros import marker_shapes as shapes
from tfdp_ros.ros.fleet import Pose, StandingPlan
from tfdp_ros.ros.live_poses import LivePoses
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.qos import latched_publisher
from tfdp_ros.ros.scene import DEFAULT_FRAME, Scene
from tfdp_ros.ros.worker import Failure, Worker

REDRAW_PERIOD = 3.0  # seconds; while robots move, a reset RViz gets the rest again this often
REPLAY_PAUSE = 2.0  # seconds
LINES = 55  # of a failure's text that would fit across the scene


class MarkerPublisher:
    """Sends everything after a change, and only the robots in between. Idle with no subscriber."""

    def __init__(
        self,
        node: Node,
        parameters: Parameters,
        worker: Worker,
        live: LivePoses,
        now: Callable[[], float],
    ) -> None:
        self.picked = ""  # the robot that gets the next goal from RViz
        self._publisher = latched_publisher(node, MarkerArray, "~/markers")
        self._parameters, self._worker, self._live, self._now = parameters, worker, live, now
        self._drawn: tuple[object, ...] = (None,) * 4
        self._background: list[Marker] = []
        self._palette: dict[str, int] = {}
        self._radii: dict[str, float] = {}
        self._letter = 0.0  # metres of height
        self._viewers, self._redrawn, self._was_moving = 0, 0.0, False

    def places(self) -> dict[str, Pose]:
        """Where each robot is drawn: at its streamed pose, or else as the plan has it."""
        fleet = self._worker.fleet
        standing, places = fleet.standing, fleet.reported
        if standing is not None:
            elapsed = self._playhead(standing)[0]
            planned = {
                each.name: tuple(each.positions_at(elapsed)) for each in standing.trajectories
            }
            places |= planned
        sightings = self._live.sightings(self._worker.scene.frame)
        return places | {name: each for name, each in sightings.items() if isinstance(each, tuple)}

    def tick(self) -> None:
        """Publish one frame, if there is anything new to see."""
        earlier_viewers, self._viewers = self._viewers, self._publisher.get_subscription_count()
        if not self._viewers:
            return
        worker, now = self._worker, self._now()
        scene, standing = worker.scene, worker.fleet.standing
        changed = self._update_background(scene, standing, worker.failure)
        moving = self._parameters.streams_poses or bool(standing and self._playhead(standing)[1])
        # The last frame is a whole one, because that is the one that stays latched.
        overdue = abs(now - self._redrawn) > REDRAW_PERIOD
        overdue = (
            overdue if moving else self._was_moving or (overdue and bool(worker.fleet.reported))
        )
        whole = changed or overdue or self._viewers > earlier_viewers
        self._was_moving = moving
        if not (whole or moving):
            return
        if whole:
            self._redrawn = now
        robots = shapes.robot_markers(self._discs(), self.picked, self._letter)
        markers = [*(self._background if whole else ()), *robots]
        if changed or not moving:
            markers.insert(0, Marker(action=Marker.DELETEALL))
        for marker in markers:
            marker.header.frame_id = scene.frame or DEFAULT_FRAME
        self._publisher.publish(MarkerArray(markers=markers))

    def _discs(self) -> list[shapes.Disc]:
        places = self.places()
        self._give_colors(places)
        return [
            shapes.Disc(
                name,
                place,
                self._radii.get(name) or self._parameters.limit(name, "radius"),
                shapes.color_of(self._palette[name]),
            )
            for name, place in places.items()
        ]

    def _give_colors(self, names: Collection[str]) -> None:
        """A robot keeps its colour for as long as it is known, whoever comes and goes."""
        if new := sorted(name for name in names if name not in self._palette):
            kept = {*names, *self._worker.fleet.names, *self._parameters["robots"]}
            self._palette = {name: at for name, at in self._palette.items() if name in kept}
            taken = set(self._palette.values())
            free = (index for index in itertools.count() if index not in taken)
            self._palette.update(zip(new, free, strict=False))

    def _update_background(
        self, scene: Scene, standing: StandingPlan | None, failure: Failure | None
    ) -> bool:
        drawn, self._drawn = self._drawn, (scene, standing, failure, self.picked)
        if all(old is new for old, new in zip(drawn, self._drawn, strict=True)):
            return False
        self._background = list(shapes.scene_markers(scene))
        if standing is not None:
            self._radii = {robot.name: robot.radius for robot in standing.problem.robots}
            self._give_colors(self._radii)
            colors = {name: shapes.color_of(self._palette[name]) for name in self._radii}
            self._background += shapes.path_markers(standing, colors)
        if scene.workspace is not None:
            self._letter = float(np.ptp(extent(scene.workspace), axis=0).max()) / LINES
            self._background += shapes.failure_markers(failure, self._letter) if failure else ()
        return True

    def _playhead(self, standing: StandingPlan) -> tuple[float, bool]:
        """The time within the plan to show, and whether a later frame will differ."""
        elapsed = max(self._now() - standing.start_time, 0.0)
        makespan = max(float(each.times[-1]) for each in standing.trajectories)
        if self._parameters["marker_loop"]:
            return elapsed % (makespan + REPLAY_PAUSE), makespan > 0
        return elapsed, elapsed < makespan
