"""The topics that make up the scene: the map, its updates, the keep-out mask and the shapes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

import tfdp_ros.msg as msg
from tfdp_ros.formats.occupancy import OCCUPIED, Occupancy
from tfdp_ros.model import InvalidInput, TfdpError
from tfdp_ros.ros import qos
from tfdp_ros.ros.from_messages import read_cells, read_obstacles, read_occupancy, read_seconds
from tfdp_ros.ros.inbox import Inbox
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.reporter import Reporter
from tfdp_ros.ros.scene import Scene
from tfdp_ros.ros.worker import Worker

try:
    from map_msgs.msg import OccupancyGridUpdate  # type: ignore[import-not-found, import-untyped]
except ImportError:
    OccupancyGridUpdate = None

INSCRIBED = 99  # what a Nav2 costmap has within a robot's radius of an obstacle


class MapTopics:
    """Gives the worker a new scene whenever what is blocked has changed, and only then."""

    def __init__(
        self,
        node: Node,
        parameters: Parameters,
        worker: Worker,
        reporter: Reporter,
        on_scene: Callable[[], None],
    ) -> None:
        self._node, self._parameters, self._worker = node, parameters, worker
        self._reporter, self._on_scene = reporter, on_scene
        self._occupancy: Occupancy | None = None  # with its updates
        self._walls_are_one = False
        self._outdated_before = 0.0  # for the first update alone, which may be a stored one

        for kind, topic, handler in (
            (OccupancyGrid, "map", self._on_map),
            (OccupancyGrid, "keepout_filter_mask", self._on_mask),
            (msg.ObstacleMap, "~/obstacles", self._on_obstacles),
        ):
            self._inbox(kind, topic, handler).listen(qos.LATCHED, qos.NEWEST)
        self._updates = None
        if OccupancyGridUpdate is None:
            node.get_logger().warning("map_msgs is not installed, so map updates are not heard")
        else:
            self._updates = self._inbox(OccupancyGridUpdate, _updates_topic(node), self._on_update)
            self._updates.listen(qos.QUEUED)
        parameters.follow(("occupied_threshold", "allow_unknown"), self._read_again)

    def _inbox(self, kind: type, topic: str, handler: Callable[[Any], None]) -> Inbox:
        def handle(message: Any) -> None:
            try:
                handler(message)
            except TfdpError as error:
                if self._worker.scene.workspace is None:
                    raise
                raise InvalidInput(f"{error}; the previous map is still in use") from None

        return Inbox(self._node, self._reporter, kind, topic, handle)

    def _on_map(self, message: OccupancyGrid) -> None:
        frame = self._worker.scene.frame_of("the map", message.header.frame_id)
        earlier, occupancy = self._occupancy, read_occupancy(message)
        if occupancy == earlier:
            return
        self._use(occupancy, frame, walls_are_one=bool(occupancy.cells.max() == 1))
        if earlier is None:
            self._introduce(occupancy, frame)
        if self._updates is not None:
            self._reporter.accepted(self._updates.topic)
            if earlier is None:  # not sooner, or a stored update could overtake its map
                self._outdated_before = read_seconds(message.header.stamp)
                self._updates.listen(qos.LATCHED_QUEUE)

    def _on_update(self, message: Any) -> None:
        if self._occupancy is None:
            raise InvalidInput("an update of the map came before any map")
        frame = self._worker.scene.frame_of("the update of the map", message.header.frame_id)
        outdated_before, self._outdated_before = self._outdated_before, 0.0
        if 0 < read_seconds(message.header.stamp) < outdated_before:
            raise InvalidInput("the first update of the map is older than the map")
        values = read_cells("an update", message.data, message.width, message.height)
        self._use(self._occupancy.patched(message.x, message.y, values), frame, self._walls_are_one)

    def _on_mask(self, message: OccupancyGrid) -> None:
        scene = self._worker.scene
        frame = scene.frame_of("the keep-out mask", message.header.frame_id)
        # To Nav2, lower values are mere preferences, and unknown ones say nothing.
        mask = read_occupancy(message, "keep-out mask").grid(OCCUPIED, allow_unknown=True)
        self._set_scene(replace(scene, frame=frame, mask=mask))

    def _on_obstacles(self, message: msg.ObstacleMap) -> None:
        old = self._worker.scene
        frame = old.frame_of("the obstacle map", message.header.frame_id)
        bounds, obstacles = tuple(message.bounds) or None, read_obstacles(message)
        new = replace(old, frame=frame, bounds=bounds, obstacles=obstacles)
        if new.workspace is None and old.workspace is not None:
            raise InvalidInput("an obstacle map needs bounds while there is no occupancy grid")
        self._set_scene(new)

    def _read_again(self) -> None:
        if self._occupancy is not None:
            self._use(self._occupancy, self._worker.scene.frame, self._walls_are_one)

    def _use(self, occupancy: Occupancy, frame: str, walls_are_one: bool) -> None:
        threshold = self._parameters["occupied_threshold"]
        # The message's own comment suggests 1 for occupied, and no threshold may lose such walls.
        if walls_are_one and threshold < OCCUPIED:
            threshold = 1
        grid = occupancy.grid(threshold, self._parameters["allow_unknown"])
        self._set_scene(replace(self._worker.scene, frame=frame, grid=grid))
        self._occupancy, self._walls_are_one = occupancy, walls_are_one

    def _set_scene(self, scene: Scene) -> None:
        if scene == self._worker.scene:
            return
        complete = scene.workspace is not None  # or it is refused here, and the old one stays
        self._worker.set_scene(scene)
        if complete:
            self._reporter.map_changed()
            self._on_scene()

    def _introduce(self, occupancy: Occupancy, frame: str) -> None:
        log, cells = self._node.get_logger(), occupancy.cells
        height, width = cells.shape
        log.info(f"map of {width} x {height} cells of {occupancy.resolution} m in frame {frame}")
        if abs(occupancy.origin[2]) > 1e-9:
            log.warning("the map's origin is turned: this node honours that, and Nav2 does not")
        if self._parameters["occupied_threshold"] == OCCUPIED:
            return
        if self._walls_are_one:
            log.warning("the map's highest value is 1: this node takes that for occupied")
        if np.count_nonzero(cells == INSCRIBED) > np.count_nonzero(cells == OCCUPIED) > 0:
            log.warning(
                "the map looks like a costmap, which is inflated already; "
                "set occupied_threshold to 100, or narrow doors will be closed"
            )


def _updates_topic(node: Node) -> str:
    """It follows `map` when that is remapped, as in Nav2, unless it is remapped itself."""
    own = node.resolve_topic_name("map_updates")
    remapped = own != node.resolve_topic_name("map_updates", only_expand=True)
    return "map_updates" if remapped else f"{node.resolve_topic_name('map')}_updates"
