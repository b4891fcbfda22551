import json
import re

import pytest
from random_worlds import draw_with_witness

from tfdp_ros.formats import load_plan, save_plan
from tfdp_ros.model import InvalidInput, Plan, Status

ROBOT = '{"name": "r1", "times": [0, 0.1], "positions": [[1, 1], [1.1, 1]], "headings": [0, 2]}'
TEXT = f'{{"format_version": 1, "status": "solved", "message": "", "robots": [{ROBOT}]}}'


def test_a_saved_plan_keeps_every_digit(tmp_path):
    witnesses = filter(None, (draw_with_witness(seed)[1] for seed in range(10)))
    for plan in (*witnesses, Plan(Status.TIMEOUT, "zoë is stuck", engine="numba")):
        save_plan(plan, tmp_path / "plan.json")
        assert json.loads((tmp_path / "plan.json").read_text()) == plan.to_dict()
        assert load_plan(str(tmp_path / "plan.json")).to_dict() == plan.to_dict()


def test_a_plan_from_another_tool_may_add_keys_and_omit_headings(tmp_path):
    text = TEXT.replace('"headings": [0, 2]', '"cost": 3').replace('"message": ""', '"tool": 1')
    (tmp_path / "plan.json").write_text(text.replace('"r1"', "7"), encoding="utf-8-sig")
    (track,) = load_plan(tmp_path / "plan.json").trajectories
    assert (track.name, track.headings.tolist()) == ("7", [0, 0])


@pytest.mark.parametrize(
    ("clean", "typed", "complaint"),
    [
        ('version": 1', 'version": 2', "format_version must be the number 1, not 2"),
        ("solved", "done", "status must be one of solved,"),
        ("solved", "timeout", "robots must be empty when status is timeout"),
        ('""', "[]", "message must be text"),
        ("headings", "heading", "robots[0]: unknown key 'heading'; did you mean headings?"),
        ("[0, 2]", "[0]", "robots[0]: r1 has 2 times but 1 headings"),
        ("[0, 0.1]", "[0, 0]", "robots[0]: times of r1 must rise strictly from 0"),
        ("1.1", "NaN", "robots[0]: positions of r1 must be finite"),
        (ROBOT, f"{ROBOT}, {ROBOT}", "robots[1]: robots[0] is also named r1"),
        ("}]}", "", "line 1, column"),
    ],
    ids=lambda text: text[:24],
)
def test_a_malformed_plan_is_refused(tmp_path, clean, typed, complaint):
    (tmp_path / "plan.json").write_text(TEXT.replace(clean, typed))
    with pytest.raises(InvalidInput, match=re.escape(f"plan.json: {complaint}")):
        load_plan(tmp_path / "plan.json")
