import errno
from pathlib import Path

import pytest

from tfdp_ros.formats.crazyflie import check_destination
from tfdp_ros.formats.folders import CHECKSUMS, write_folder
from tfdp_ros.model import InvalidInput

FIRST, SECOND = {"a.csv": b"1", "b  c.csv": b"2"}, {"a.csv": b"3", "d.csv": b"4"}


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != CHECKSUMS}


def test_an_earlier_export_goes_and_other_files_stay(tmp_path):
    (tmp_path / "log.csv").write_bytes(b"mine")
    write_folder(tmp_path, FIRST)
    (tmp_path / "copy.csv").write_bytes(FIRST["a.csv"])
    write_folder(tmp_path, SECOND)
    assert content(tmp_path) == SECOND | {"log.csv": b"mine", "copy.csv": b"1"}


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("a.csv", "a.csv has been changed"),
        ("b  c.csv", "b  c.csv has been changed"),
        ("d.csv", "d.csv is not from an earlier export"),
        (CHECKSUMS, "is damaged"),
    ],
)
def test_a_file_of_the_user_is_never_lost(tmp_path, name, complaint):
    write_folder(tmp_path, FIRST)
    (tmp_path / name).write_bytes(b"mine")
    before = content(tmp_path)
    with pytest.raises(InvalidInput, match=complaint):
        write_folder(tmp_path, SECOND)
    assert content(tmp_path) == before


def test_neither_a_link_nor_the_list_reaches_outside(tmp_path):
    write_folder(tmp_path / "out", FIRST)
    (tmp_path / "a.csv").write_bytes(FIRST["a.csv"])
    listing = tmp_path / "out" / CHECKSUMS
    listing.write_text(listing.read_text() + listing.read_text().replace("a.csv", "../a.csv"))
    write_folder(tmp_path / "out", FIRST)
    (tmp_path / "out" / "d.csv").symlink_to(tmp_path / "nowhere")
    with pytest.raises(InvalidInput, match="not from an earlier export"):
        write_folder(tmp_path / "out", SECOND)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "out"]


@pytest.mark.parametrize("failing", range(6))
def test_a_failure_at_any_step_leaves_the_earlier_export(tmp_path, monkeypatch, failing):
    write_folder(tmp_path, FIRST)
    rename, calls = Path.rename, []

    def flaky(source, target):
        calls.append({each.read_bytes() for each in tmp_path.glob("*.csv")})
        if len(calls) == failing + 1:
            raise OSError(errno.EIO, "Input/output error")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", flaky)
    with pytest.raises(InvalidInput, match="Input/output error"):
        write_folder(tmp_path, SECOND)
    assert content(tmp_path) == FIRST
    assert all(seen <= {b"1", b"2"} or seen <= {b"3", b"4"} for seen in calls)
    write_folder(tmp_path, SECOND)
    assert content(tmp_path) == SECOND


@pytest.mark.parametrize(
    "names", [["../a"], ["/tmp/a"], ["a\\b"], [".."], ["C:a"], ["é" * 200], ["cf1", "CF1"]]
)
def test_a_name_that_is_no_plain_file_name_is_refused(tmp_path, names):
    with pytest.raises(InvalidInput, match=r"cannot have a file|share one file"):
        check_destination(names, tmp_path)


def test_an_empty_name_is_not_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidInput, match="is empty"):
        write_folder("", FIRST)
