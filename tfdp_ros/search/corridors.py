"""Two robots in a lane that is one robot wide, whose goals lie in the wrong order.

Pushing cannot sort them. One has to back out to a junction and draw the other after it.
"""

from tfdp_ros.runtime.jit import inline
from tfdp_ros.search.routes import Routes, on_roadmap
from tfdp_ros.world.roadmap import Roadmap

_JUNCTION, _DEAD_END = -1, -2
_LONGEST_LANE = 256  # nodes


@inline
def is_lane(roadmap: Roadmap, node: int) -> bool:
    return bool(roadmap.first_edge[node + 1] - roadmap.first_edge[node] <= 2)


@inline
def _onward(roadmap: Roadmap, behind: int, node: int) -> int:
    """The next node along a lane."""
    if not is_lane(roadmap, node):
        return _JUNCTION
    for index in range(roadmap.first_edge[node], roadmap.first_edge[node + 1]):
        if roadmap.edges[index].target != behind:
            return int(roadmap.edges[index].target)
    return _DEAD_END


@inline
def gains(routes: Routes, robot: int, source: int, target: int) -> bool:
    row = routes.routes[robot].row
    return on_roadmap(routes.tables, row, target) < on_roadmap(routes.tables, row, source)


@inline
def would_trap(routes: Routes, pusher: int, pushed: int, behind: int, ahead: int) -> bool:
    """Whether pushing on from these two nodes ends with `pushed` shut in and wanting back."""
    for _ in range(_LONGEST_LANE):
        if not gains(routes, pusher, behind, ahead):
            break
        further = _onward(routes.terrain.roadmap, behind, ahead)
        if further == _JUNCTION:
            return False
        if further == _DEAD_END:
            break
        behind, ahead = ahead, further
    return gains(routes, pushed, ahead, behind)


@inline
def has_junction_behind(roadmap: Roadmap, behind: int, ahead: int) -> bool:
    for _ in range(_LONGEST_LANE):
        ahead, behind = behind, _onward(roadmap, ahead, behind)
        if behind < 0:
            break
    return behind == _JUNCTION
