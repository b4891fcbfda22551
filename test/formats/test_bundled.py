from pathlib import Path

import pytest

from tfdp_ros.formats import bundled, find_scenario, scenario_names
from tfdp_ros.model import InvalidInput


def test_a_file_wins_over_a_bundled_name_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("room").touch()
    Path("dense").mkdir()
    assert find_scenario("room") == Path("room")
    assert find_scenario("dense").parts[-3:] == ("resource", "scenarios", "dense.json")


def test_an_unknown_name_gets_the_list():
    with pytest.raises(InvalidInput, match=r"rom: neither a file nor .* \(basic, .*warehouse\)"):
        find_scenario("rom")


def test_an_installed_package_uses_its_own_copy(tmp_path, monkeypatch):
    folder = tmp_path / "tfdp_ros" / "resource" / "scenarios"
    folder.mkdir(parents=True)
    (folder / "yard.json").touch()
    (folder / "yard_map.yaml").touch()
    monkeypatch.setattr(bundled, "__file__", str(tmp_path / "tfdp_ros/formats/bundled.py"))
    assert scenario_names() == ["yard"]
    assert find_scenario("yard") == folder / "yard.json"
