"""A short soak run. `soak.py` says how to make the long one."""

from live_planner import CODES
from soak import Soak


def test_mixed_traffic_is_answered_once_with_valid_plans_in_steady_memory(start_planner):
    soak = Soak(start_planner())
    assert soak.run(400) == []
    assert len(soak.answers) == 400
    assert CODES.CANCELLED in {answer.status for *_, answer in soak.answers}
    assert any(not plan.trajectories for plan in soak.plans)
