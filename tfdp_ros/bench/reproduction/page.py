"""Renew the tables that a Markdown page has between `<!-- table NAME -->` and `<!-- end -->`."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from tfdp_ros.formats.files import MEBIBYTE, blaming, read_text, write_whole
from tfdp_ros.model import InvalidInput

_BEGINNING = re.compile(r"<!-- table (\S+) -->")
_TABLE = re.compile(rf"{_BEGINNING.pattern}(?:(?!<!-- table ).)*?<!-- end -->", re.DOTALL)


def read_page(page: Path, names: Collection[str]) -> str:
    """Its text, if all the tables that it asks for are among `names`."""
    with blaming(page):
        text = read_text(page, 16 * MEBIBYTE)
        begun, ended = _BEGINNING.findall(text), _TABLE.findall(text)
        if not begun:
            raise InvalidInput("no table here is marked with <!-- table NAME --> and <!-- end -->")
        for name in begun:
            if name not in names:
                raise InvalidInput(f"there is no table {name}, only {', '.join(names)}")
            if begun.count(name) > ended.count(name):
                raise InvalidInput(f"the table {name} has no <!-- end -->")
    return text


def renew_page(page: Path, names: Collection[str], tables: Mapping[str, str]) -> None:
    """Tables that are not given stay as they are."""
    text = read_page(page, names)

    def renewed(found: re.Match[str]) -> str:
        if found[1] not in tables:
            return found[0]
        block = f"<!-- table {found[1]} -->\n{tables[found[1]]}\n\n<!-- end -->"
        return block.replace("\n", "\r\n") if "\r\n" in text else block

    write_whole(page, _TABLE.sub(renewed, text).encode())
