"""Say who waits for whom."""

from collections.abc import Callable

import numpy as np

from tfdp_ros.execution.dispatcher import Dispatcher
from tfdp_ros.execution.guard import Hold


def describe_stalls(
    dispatcher: Dispatcher, since: float, detail: Callable[[int], str] = lambda _: ""
) -> list[str]:
    """A sentence for each robot at fault, then one for each that has waited from before `since`.

    `detail` may know more about a robot that is silent or does not follow.
    """

    def more(robot: int) -> str:
        return f" ({text})" if (text := detail(robot)) else ""

    guard, names = dispatcher.guard, dispatcher.names
    causes, waits = [], []
    is_stalled = (dispatcher.progress < dispatcher.lengths) & (dispatcher.active < since)
    for robot in np.flatnonzero(is_stalled | (guard.holds != Hold.NONE)).tolist():
        name, hold = names[robot], guard.holds[robot]
        has_stretch = dispatcher.progress[robot] < dispatcher.released[robot]
        if hold == Hold.STRAYED and (guard.is_lost[robot] or is_stalled[robot]):
            causes.append(f"{name} is {guard.distances[robot]:.2f} m off its path")
        elif not dispatcher.tracker.heard[robot]:
            causes.append(f"{name} has no usable pose{more(robot)}")
        elif dispatcher.blocked[robot]:
            causes.append(f"{name} needs a new plan, since its way is blocked")
        elif hold in (Hold.NO_ROUTE, Hold.HALTED, Hold.STRAYED):
            continue
        elif has_stretch and hold == Hold.NONE:
            if dispatcher.excused[robot] < since:
                causes.append(f"{name} does not follow its path{more(robot)}")
        elif (obstacle := guard.obstacles[robot]) >= 0:
            waits.append(f"{name} waits for {names[obstacle]}, which stands in its way")
        elif (leader := dispatcher.order.leaders[robot]) >= 0:
            waits.append(f"{name} waits for {names[leader]}")
    return causes + waits
