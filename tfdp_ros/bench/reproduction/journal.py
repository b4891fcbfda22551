"""The outcomes so far, on disk, so that a run goes on from where it was stopped."""

import hashlib
import json
from pathlib import Path
from typing import Any

import tfdp_ros.bench
from tfdp_ros.bench.trials import Outcome
from tfdp_ros.formats.documents import parse_json
from tfdp_ros.formats.files import MEBIBYTE, blaming, read_text, write_whole
from tfdp_ros.model import InvalidInput

_MAX_BYTES = 256 * MEBIBYTE
_TYPES = [type(value) for value in Outcome("")]


class Journal:
    """`outcomes` is by `Trial.key`. Those from other code than today's are dropped."""

    def __init__(self, path: Path, is_fresh: bool) -> None:
        self._path, self._code = path, _code_digest()
        self.outcomes: dict[str, Outcome] = {}
        if not is_fresh and path.exists():
            with blaming(path):
                try:
                    self._take(parse_json(read_text(path, _MAX_BYTES)))
                except InvalidInput as error:
                    raise InvalidInput(f"{error}; start again with --fresh") from None

    def save(self) -> None:
        document = {"code": self._code, "outcomes": self.outcomes}
        write_whole(self._path, json.dumps(document, separators=(",", ":")).encode())

    def _take(self, document: Any) -> None:
        if not isinstance(document, dict) or not isinstance(document.get("outcomes"), dict):
            raise InvalidInput("this is not a journal of tfdp bench")
        if document.get("code") != self._code:
            return
        for key, row in document["outcomes"].items():
            if not isinstance(row, list) or [type(value) for value in row] != _TYPES:
                raise InvalidInput(f"the entry {key} is damaged")
            self.outcomes[key] = Outcome(*row)


def _code_digest() -> str:
    """Of the sources that can change an outcome, which those in this folder cannot."""
    package = Path(tfdp_ros.bench.__file__).parents[1]
    sources = sorted([*package.glob("*.py"), *package.glob("*/*.py")])
    texts = (each.read_bytes() for each in sources if each.parent.name not in ("ros", "cli"))
    return hashlib.sha256(b"".join(texts)).hexdigest()[:16]
