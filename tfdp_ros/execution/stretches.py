"""One short polyline for each robot, in arrays that serve the whole fleet at once."""

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.world.geometry import Points


class Stretches:
    """Each row is filled up with its last point."""

    def __init__(self, robots: int) -> None:
        self._points: Points = np.zeros((robots, 2), np.complex128)
        self._along: Floats = np.zeros((robots, 2))
        self._rows = np.arange(robots)

    def set(self, robot: int, points: Points, along: Floats) -> None:
        if (lacking := len(points) + 1 - self._points.shape[1]) > 0:
            self._points = np.pad(self._points, ((0, 0), (0, lacking)), "edge")
            self._along = np.pad(self._along, ((0, 0), (0, lacking)), "edge")
        for row, values in ((self._points[robot], points), (self._along[robot], along)):
            row[: len(values)], row[len(values) :] = values, values[-1]

    def project(self, positions: Points, farthest: Floats | None = None) -> tuple[Floats, Points]:
        """The distance along of the nearest point, and the offset from that point.

        The first step counts as going on backwards, so that a lag is not taken for an offset.
        """
        steps, offsets = np.diff(self._points), positions[:, None] - self._points[:, :-1]
        back = steps.conj()
        shares = (offsets * back).real / ((steps * back).real + 1e-300)
        behind = np.minimum(shares[:, 0], 0.0)
        shares = shares.clip(0, 1)
        offsets -= steps * shares
        gaps = offsets.real**2 + offsets.imag**2
        if farthest is not None:
            gaps[self._along[:, :-1] > farthest[:, None]] = np.inf
        nearest = self._rows, gaps.argmin(axis=1)
        begin, end = self._along[nearest], self._along[:, 1:][nearest]
        behind *= nearest[1] == 0
        along = begin + (end - begin) * shares[nearest] + abs(steps[nearest]) * behind
        return along, offsets[nearest] - steps[nearest] * behind

    def at(self, along: Floats) -> Points:
        step = self._rows, (self._along[:, 1:-1] < along[:, None]).sum(axis=1)
        begin, end = self._along[step], self._along[:, 1:][step]
        share = np.clip(along - begin, 0, end - begin) / (end - begin + 1e-300)
        return np.asarray(self._points[step] * (1 - share) + self._points[:, 1:][step] * share)
