"""YAML as people mean it: `1e-2` is a number, `010` is ten, and a robot may be named `007`.

PyYAML is slow to import, so other modules import this one only when they meet a YAML file.
"""

import math
import re
import reprlib
from typing import TYPE_CHECKING, Any

import yaml

from tfdp_ros.formats.documents import MAX_DEPTH, TOO_DEEP, clues
from tfdp_ros.model import InvalidInput

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import SafeLoader
else:
    from yaml import CSafeLoader as SafeLoader

MAX_VALUES = 1_000_000  # with every alias expanded

_TAG = "tag:yaml.org,2002:"
_KEPT_TAGS = {_TAG + kind for kind in ("bool", "null", "merge")}
_TEXT_KEYS = ("name", "map", "image")
_WHOLE = re.compile(r"[-+]?[0-9]+$")
_REAL = re.compile(
    r"([-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|[-+]?\.inf|\.nan)$", re.IGNORECASE
)


class _Loader(SafeLoader):
    """Decimal numbers only, in place of YAML 1.1's octals, base-60 numbers and dates."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        for key, value in node.value:
            if key.value in _TEXT_KEYS and isinstance(mapping.get(key.value), (int, float)):
                mapping[key.value] = value.value
        return mapping


_Loader.add_implicit_resolver(_TAG + "int", _WHOLE, list("+-0123456789"))
_Loader.add_implicit_resolver(_TAG + "float", _REAL, list("+-.0123456789"))
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


def parse_yaml(text: str) -> Any:
    """The document as dictionaries, lists and scalars."""
    try:
        _check_structure(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        cause = " ".join(filter(None, [error.context, error.problem]))
        mark: Any = error.problem_mark
        raise _complaint(mark, f"not valid YAML: {cause}{clues(text, mark.index)}") from None
    except InvalidInput:
        raise
    # Constructors let their own errors out when a value does not fit its explicit tag.
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InvalidInput(f"not valid YAML: {' '.join(str(error).split())[:200]}") from None


def yaml_line(value: Any) -> str:
    """A value in flow style, on one line."""
    listed = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return listed.strip()[1:-1]


class _Collection:
    """A list or mapping whose end the parser has not reached yet."""

    def __init__(self, start: yaml.CollectionStartEvent, values_before: int) -> None:
        self.start = start
        self.values_before = values_before
        self.children = 0
        self.keys: set[str] = set()

    def add(self, child: yaml.NodeEvent) -> None:
        is_key = isinstance(self.start, yaml.MappingStartEvent) and self.children % 2 == 0
        self.children += 1
        if is_key and isinstance(child, yaml.ScalarEvent):
            if child.value in self.keys:
                raise _complaint(child.start_mark, f"key {reprlib.repr(child.value)} is repeated")
            self.keys.add(child.value)


def _check_structure(text: str) -> None:
    """Refuse repeated keys, deep nesting and alias bombs, all of which the loader would accept."""
    unfinished: list[_Collection] = []
    anchor_sizes: dict[str | None, float] = {}
    values: float = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            finished = unfinished.pop()
            anchor_sizes[finished.start.anchor] = values - finished.values_before
        elif isinstance(event, yaml.NodeEvent):
            if unfinished:
                unfinished[-1].add(event)
            if isinstance(event, yaml.CollectionStartEvent):
                unfinished.append(_Collection(event, int(values)))
                anchor_sizes[event.anchor] = math.inf  # an alias inside it would never end
            values += anchor_sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if len(unfinished) > MAX_DEPTH:
                raise _complaint(event.start_mark, TOO_DEEP)
            if values > MAX_VALUES:
                raise _complaint(event.start_mark, f"there are more than {MAX_VALUES:,} values")


def _complaint(mark: Any, cause: str) -> InvalidInput:
    return InvalidInput(f"line {mark.line + 1}, column {mark.column + 1}: {cause}")
