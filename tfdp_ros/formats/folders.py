"""Write a set of files that belong together, in a folder that may hold the user's files too.

A list of checksums in the folder tells which files an earlier export wrote. Only those are ever
replaced or removed, and only while they are unchanged.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

from tfdp_ros.formats.files import MEBIBYTE, FilePath, blaming, read_text, write_whole
from tfdp_ros.model import InvalidInput

CHECKSUMS = ".tfdp-export.sha256"  # as `sha256sum` writes them
_MAX_BYTES = 16 * MEBIBYTE


def check_folder(folder: FilePath, names: Collection[str]) -> list[str]:
    """The files of an earlier export. Raises if writing `names` would lose or mix in any other."""
    if folder == "":  # as from a shell variable that is not set
        raise InvalidInput("the name of the folder is empty")
    folder = Path(folder)
    with blaming(folder):
        if not folder.is_dir():
            if folder.exists() or folder.is_symlink():
                raise InvalidInput("this is a file; name a folder")
            if not folder.parent.is_dir():
                raise InvalidInput(f"there is no folder {folder.parent}")
            return []
        recorded = _recorded(folder)
        earlier = sorted({name for _, name in recorded} & {each.name for each in folder.iterdir()})
        for name in earlier:
            path = folder / name
            is_plain = path.is_file() and not path.is_symlink() and path.stat().st_size < _MAX_BYTES
            if not is_plain or (_checksum(path.read_bytes()), name) not in recorded:
                raise InvalidInput(
                    f"{name} has been changed since its export; move it, or name another folder"
                )
        for name in sorted(set(names).difference(earlier)):
            if (folder / name).exists() or (folder / name).is_symlink():
                raise InvalidInput(
                    f"{name} is not from an earlier export; move it, or name another folder"
                )
        return earlier


def write_folder(folder: FilePath, contents: Mapping[str, bytes]) -> None:
    """Replace an earlier export by these files. A failure leaves the folder as it was.

    The old files go before the first new one comes, so not even a crash leaves a mixture.
    """
    earlier, folder = check_folder(folder, contents), Path(folder)
    lines = "".join(f"{_checksum(content)}  {name}\n" for name, content in contents.items())
    with blaming(folder), ExitStack() as undo:
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(folder.rmdir)
        drafts = Path(tempfile.mkdtemp(prefix=".tfdp-", suffix=".part", dir=folder))
        undo.callback(shutil.rmtree, drafts)
        new, old = drafts / "new", drafts / "old"
        new.mkdir()
        old.mkdir()
        for name, content in {CHECKSUMS: lines.encode(), **contents}.items():
            write_whole(new / name, content)
        leaving = [*earlier, CHECKSUMS] if (folder / CHECKSUMS).exists() else []
        moves = [(folder / name, old / name) for name in leaving]
        moves += [(new / name, folder / name) for name in (CHECKSUMS, *contents)]
        for source, target in moves:
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
        shutil.rmtree(drafts)


def _recorded(folder: Path) -> set[tuple[str, str]]:
    if not (folder / CHECKSUMS).exists():
        return set()
    with blaming(CHECKSUMS):
        lines = read_text(folder / CHECKSUMS, _MAX_BYTES).splitlines()
        entries = [line.rstrip().partition("  ")[::2] for line in lines if line.strip()]
        if any(len(checksum) != 64 or not name for checksum, name in entries):
            raise InvalidInput("this list of the exported files is damaged; name another folder")
    return set(entries)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
