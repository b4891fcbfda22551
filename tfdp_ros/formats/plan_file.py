"""Plan files, which hold `Plan.to_dict()` as JSON."""

import json
import reprlib
from typing import Any

import numpy as np

from tfdp_ros.formats import documents
from tfdp_ros.formats.documents import Record
from tfdp_ros.formats.files import MEBIBYTE, FilePath, blaming, read_text, write_whole
from tfdp_ros.model import InvalidInput, Plan, Status, Trajectory, checks
from tfdp_ros.model.problem import MAX_ROBOTS

MAX_BYTES = 512 * MEBIBYTE

_OPTIONAL_KEYS = ("format_version", "message", "engine", "robots")


def load_plan(path: FilePath) -> Plan:
    """Read a plan. Only its form is checked; `tfdp_ros.certify` judges its motion."""
    with blaming(path):
        document = documents.parse_json(read_text(path, MAX_BYTES))
        documents.check_version(document)
        documents.record(document, ("status",), _OPTIONAL_KEYS, extensible=True)
        words = [status.value for status in Status]
        status = Status(documents.choice("status", document["status"], words))
        trajectories = documents.items(document, "robots", _trajectory, MAX_ROBOTS)
        documents.check_names([each.name for each in trajectories])
        if trajectories and status is not Status.SOLVED:
            raise InvalidInput(f"robots must be empty when status is {status}")
        return Plan(status, _text(document, "message"), trajectories, _text(document, "engine"))


def plan_text(plan: Plan) -> str:
    """The content of a plan file, with every digit kept: rounding could void the certificate."""
    return json.dumps(plan.to_dict(), separators=(",", ":"), allow_nan=False) + "\n"


def save_plan(plan: Plan, path: FilePath) -> None:
    """Write a plan, whole or not at all."""
    write_whole(path, plan_text(plan).encode())


def _text(document: Record, key: str) -> str:
    value = document.get(key)
    if value is not None and not isinstance(value, str):
        raise InvalidInput(f"{key} must be text, not {reprlib.repr(value)}")
    return value or ""


def _trajectory(value: Any) -> Trajectory:
    entry = documents.record(value, ("name", "times", "positions"), ("headings",), extensible=True)
    name = documents.label("name", entry["name"])
    times, positions = checks.timed_points(name, entry["times"], entry["positions"])
    given = entry.get("headings")
    headings = checks.array(f"headings of {name}", np.zeros(len(times)) if given is None else given)
    if len(headings) != len(times):
        raise InvalidInput(f"{name} has {len(times)} times but {len(headings)} headings")
    return Trajectory(name, times, positions, headings)
