"""Settings are checked against their own declarations."""

import math
import re
from dataclasses import fields

import numpy as np
import pytest

from tfdp_ros.model import InvalidInput, Options, TfdpError, Unsupported


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"time_limit": 0}, "time_limit must be between"),
        ({"time_limit": math.nan}, "time_limit must be finite"),
        ({"time_limit": "1"}, "time_limit must be a number"),
        ({"seed": -1}, "seed must be between 0 and"),
        ({"seed": 1.5}, "seed must be a whole number, not 1.5"),
        ({"threads": True}, "threads must be a whole number, not True"),
        ({"refine": 1}, "refine must be true or false, not 1"),
        ({"device": "gpu"}, "device must be one of auto, cpu, cuda, torch-cpu, not 'gpu'"),
        ({"method": None}, "method must be one of auto, paper"),
    ],
)
def test_a_malformed_setting_is_refused(setting, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        Options(**setting)


def test_errors_are_value_errors():
    assert all(issubclass(each, TfdpError) for each in (InvalidInput, Unsupported))
    assert issubclass(TfdpError, ValueError)


def test_numbers_take_the_type_of_their_default():
    options = Options(time_limit=3, seed=np.int32(4))
    assert (type(options.time_limit), type(options.seed)) == (float, int)


@pytest.mark.parametrize("setting", fields(Options), ids=lambda setting: setting.name)
def test_each_setting_has_a_meaning_and_a_default_within_its_limits(setting):
    limits, default = setting.metadata, setting.default
    low, high = limits.get("range", (default, default))
    assert limits["meaning"].endswith(".")
    assert low <= default <= high
    assert default in limits.get("choices", [default])
