"""Parse JSON, and check the keys and lists of a parsed JSON or YAML document."""

import difflib
import json
import reprlib
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from tfdp_ros.model import InvalidInput
from tfdp_ros.model.plan import FORMAT_VERSION

MAX_DEPTH = 32
TOO_DEEP = f"lists and mappings are nested more than {MAX_DEPTH} deep"

Record = dict[Any, Any]
Item = TypeVar("Item")


class _Ambiguous(Record):
    """A JSON object that repeats a key. The parser knows no places, so `record` reports it."""

    repeated: str


def parse_json(text: str) -> Any:
    """The document as dictionaries, lists and scalars."""
    try:
        return json.loads(text, object_pairs_hook=_json_object)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidInput(
            f"{place}: not valid JSON: {error.msg}{clues(text, error.pos)}"
        ) from None
    except RecursionError:
        raise InvalidInput(TOO_DEEP) from None
    except ValueError:
        raise InvalidInput("a number has too many digits") from None


def clues(text: str, offset: int) -> str:
    """The end of a syntax error: what stands at `offset`, or a likely invisible cause."""
    before, no_break_space, _ = text.partition("\xa0")
    if no_break_space:
        line = before.count("\n") + 1
        return f"; line {line} has a no-break space"
    return (
        f"; the text there is {text[offset : offset + 16]!r}"
        if text[offset:]
        else "; the file ends"
    )


def _json_object(pairs: list[tuple[str, Any]]) -> Record:
    result = dict(pairs)
    if len(result) == len(pairs):
        return result
    marked = _Ambiguous(result)
    marked.repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return marked


def record(
    value: Any, required: Collection[str], optional: Collection[str], *, extensible: bool = False
) -> Record:
    """A mapping with these keys. If `extensible`, others pass unless they look like a typo."""
    if not isinstance(value, dict):
        found = "nothing" if value is None else reprlib.repr(value)
        raise InvalidInput(f"expected a mapping with {', '.join(required)}, but found {found}")
    if isinstance(value, _Ambiguous):
        raise InvalidInput(f"key {reprlib.repr(value.repeated)} is repeated")
    for key in value:
        if key not in required and key not in optional:
            known = [*required, *optional]
            hint = suggestion(key, [name for name in known if name not in value])
            if hint or not extensible:
                advice = hint or f"; the keys are {', '.join(known)}"
                raise InvalidInput(f"unknown key {reprlib.repr(key)}{advice}")
    for key in required:
        if value.get(key) is None:
            raise InvalidInput(f"{key} is missing")
    return value


def suggestion(word: Any, choices: Collection[str]) -> str:
    """The end of a message that names the choice which `word` resembles; empty if none does."""
    close = difflib.get_close_matches(str(word)[:80].lower(), choices, n=1, cutoff=0.75)
    return f"; did you mean {close[0]}?" if close else ""


def choice(what: str, value: Any, choices: Collection[str]) -> str:
    """One of a few words."""
    if not isinstance(value, str) or value not in choices:
        raise InvalidInput(f"{what} must be one of {', '.join(choices)}, not {reprlib.repr(value)}")
    return value


def label(what: str, value: Any) -> str:
    """The name of a robot or a file. A whole number stands for its digits."""
    result = str(value) if type(value) is int else value
    if not isinstance(result, str) or not result or not result.isprintable():
        raise InvalidInput(f"{what} must be printable text, not {reprlib.repr(value)}")
    return result


def items(document: Record, key: str, read: Callable[[Any], Item], limit: int) -> tuple[Item, ...]:
    """Read each entry of the list under `key`, naming the entry in any complaint."""
    entries = document.get(key)
    if entries is None:
        return ()
    if not isinstance(entries, list):
        raise InvalidInput(f"{key} must be a list, not {reprlib.repr(entries)}")
    if len(entries) > limit:
        raise InvalidInput(f"there may be {limit:,} {key}, not {len(entries):,}")

    def read_at(index: int) -> Item:
        try:
            return read(entries[index])
        except InvalidInput as error:
            raise InvalidInput(f"{key}[{index}]: {error}") from None

    return tuple(map(read_at, range(len(entries))))


def check_names(names: list[str]) -> None:
    """Refuse a robot name that is used twice, giving both places."""
    first_use: dict[str, int] = {}
    for index, name in enumerate(names):
        if first_use.setdefault(name, index) != index:
            raise InvalidInput(f"robots[{index}]: robots[{first_use[name]}] is also named {name}")


def check_version(document: Any) -> None:
    """Refuse another version's file. Call this first: its keys may be unknown for that reason."""
    version = document.get("format_version") if isinstance(document, dict) else None
    if version is not None and (version != FORMAT_VERSION or version is True):
        found = reprlib.repr(version)
        raise InvalidInput(f"format_version must be the number {FORMAT_VERSION}, not {found}")
