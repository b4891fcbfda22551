"""The paper's methods, chosen by a parameter of the real node."""

from live_planner import CODES, robot


def test_the_node_plans_with_another_method_and_passes_on_its_refusals(planner):
    task = robot("a", (1, 1), (8, 2))
    planner.configure(method="paper", first_guess="voronoi")
    try:
        answer = planner.call(task, time_limit=0.5)
        assert answer.status == CODES.SOLVED, answer.message
        assert max(len(each.times) for each in answer.plan.trajectories) == 64
        refused = planner.call(task, refine=True)
        assert (refused.status, "does not refine" in refused.message) == (
            CODES.INVALID_REQUEST,
            True,
        )
    finally:
        planner.configure(method="auto", first_guess="auto")
