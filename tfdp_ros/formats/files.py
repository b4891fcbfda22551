"""Read a file of bounded size, write one whole, and say in which file a mistake is."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfdp_ros.model import InvalidInput

FilePath = str | os.PathLike[str]

MEBIBYTE = 2**20


@contextmanager
def blaming(path: FilePath) -> Iterator[None]:
    """Put `path` in front of every complaint from the block, the operating system's included."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror or error}") from None


def with_home(path: FilePath) -> Path:
    """Expand a leading `~/`, which no shell does in a launch argument."""
    given = Path(path)
    return given.expanduser() if given.parts[:1] == ("~",) else given


def read_text(path: FilePath, max_bytes: int) -> str:
    """The text of a UTF-8 file, less any byte-order mark."""
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        content = file.read((size or max_bytes) + 1) if size <= max_bytes else b""
    if max(size, len(content)) > max_bytes:
        raise InvalidInput(f"the file is larger than the limit of {max_bytes // MEBIBYTE} MiB")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"line {line}: the text is not UTF-8; save the file as UTF-8") from None


def write_whole(path: FilePath, content: bytes) -> None:
    """Replace the file in one step, so that a failure leaves the earlier content as it was."""
    with blaming(path):
        given = Path(path)
        if given.exists() and not given.is_file():
            given.write_bytes(content)  # a pipe or device must not be replaced by a file
            return
        target = given.resolve()
        draft = target.with_name(f".tfdp-{os.urandom(8).hex()}.part")
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
