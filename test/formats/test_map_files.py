import io
import re

import numpy as np
import pytest
from PIL import Image

from tfdp_ros.formats import load_map
from tfdp_ros.model import Grid, InvalidInput

METADATA = {
    "image": "floor plan.png",
    "resolution": "5e-2",
    "origin": "[-3, 2, 1.57]",
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}
MOVINGAI = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"


@pytest.fixture
def load(tmp_path):
    def load_image(content, **changes):
        metadata = METADATA | changes
        path = tmp_path / metadata["image"]
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            content.save(path)
        lines = [f"{key}: {value}\r\n" for key, value in metadata.items() if value is not None]
        (tmp_path / "floor.yaml").write_text("".join(lines), encoding="utf-8-sig")
        return load_map(str(tmp_path / "floor.yaml"))

    return load_image


def strip(*pixels, dtype=np.uint8):
    return Image.fromarray(np.array([pixels], dtype=dtype))


def cells(grid):
    return "".join(".#"[cell] for cell in grid.blocked[0].tolist())


@pytest.mark.parametrize("suffix", ["png", "pgm", "bmp", "gif", "tiff", "tga"])
def test_the_top_of_the_image_is_the_last_row(load, suffix):
    image = Image.fromarray(np.array([[0, 254, 254], [254, 254, 254]], dtype=np.uint8))
    blocked = np.array([[False, False, False], [True, False, False]])
    assert load(image, image=f"é.{suffix}") == Grid(blocked, 0.05, (-3, 2, 1.57))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "######.."),
        ({"free_thresh": 0.25}, "#####..."),
        ({"free_thresh": 0}, "#######."),
        ({"free_thresh": "'0.25'", "saved_by": "a tool"}, "#####..."),
        ({"negate": 1}, ".#######"),
        ({"negate": "true"}, ".#######"),
        ({"mode": "Scale"}, "####...."),
        ({"mode": "scale", "free_thresh": 0, "occupied_thresh": 1}, "###....."),
        ({"mode": "raw"}, "..######"),
        ({"mode": "raw", "negate": 1}, "..######"),
    ],
)
def test_modes_and_thresholds(load, changes, expected):
    assert cells(load(strip(0, 64, 65, 101, 150, 205, 254, 255), **changes)) == expected


def test_unknown_grey_that_counts_as_free_is_pointed_out(load, caplog):
    load(strip(0, 205))
    load(strip(0, 254), free_thresh=0.25)
    assert not caplog.records
    load(strip(0, 205), free_thresh=0.25)
    assert "unknown (205) is free" in caplog.text


def test_colour_is_weighted_by_brightness(load):
    # Yellow and cyan have the same mean, but only yellow is bright enough.
    assert cells(load(strip((255, 255, 0), (0, 255, 255), (255, 255, 255)))) == ".#."


def test_a_colour_between_two_greys_takes_the_darker(load):
    # The lumas are 205.7 and 206.3, and 206 is the darkest grey that is free.
    assert cells(load(strip((205, 206, 206), (207, 206, 206)))) == "#."


def test_a_tiff_that_viewers_would_turn_is_refused(load):
    content = io.BytesIO()
    strip(0, 254).save(content, "TIFF", tiffinfo={274: 3})
    with pytest.raises(InvalidInput, match="tagged as turned or mirrored"):
        load(content.getvalue(), image="a.tiff")


@pytest.mark.parametrize(
    ("mode", "expected"), [("trinary", ".##"), ("scale", ".##"), ("raw", "...")]
)
@pytest.mark.parametrize("colour", [(0,), (0, 0, 0)])
def test_what_is_not_opaque_is_unknown_except_in_raw(load, mode, expected, colour):
    image = strip(*[(*colour, alpha) for alpha in (255, 254, 0)])
    assert cells(load(image, mode=mode, negate=1)) == expected


def test_a_palette_with_a_clear_entry(load):
    image = strip(0, 1, 2)
    image.putpalette([255] * 6 + [0] * 3)
    image.info["transparency"] = 1
    assert cells(load(image)) == ".##"


def test_other_bit_depths(load):
    assert cells(load(strip(300, 205 * 257, 65535, dtype=np.uint16))) == "##."
    assert cells(load(strip(False, True, dtype=bool))) == "#."
    assert cells(load(b"P5\n# a comment\n2 1\n65535\n\x01\x2c\xff\xff", image="a.pgm")) == "#."
    assert cells(load(b"P5 3 1 15\n\x00\x07\x0f", image="a.pgm")) == "##."


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"negate": None}, "negate is missing"),
        ({"negate": "maybe"}, "negate must be a number"),
        ({"resolution": 0}, "resolution must be positive"),
        ({"resolution": ".nan"}, "resolution must be finite"),
        ({"origin": "[0, 0]"}, "origin must be a list of 3 numbers"),
        ({"mode": "binary"}, "mode must be one of trinary, scale, raw"),
        ({"mdoe": "raw"}, "unknown key 'mdoe'; did you mean mode?"),
        ({"free_thresh": 25}, "free_thresh must be below 1"),
    ],
)
def test_bad_metadata(load, changes, complaint):
    with pytest.raises(InvalidInput, match=re.escape(f"floor.yaml: {complaint}")):
        load(strip(0), **changes)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"a note", "not a PGM"),
        (b"P5 10 10 255\nshort", "(the image is damaged|image file is truncated)"),
        (b"P5 11000 11000 255\n", "a map may have 100,000,000 cells"),
        (b"P5 20000 13000 255\n", "a map may have 100,000,000 cells"),
        (b"P5 40000 40000 255\n", "a map may have 100,000,000 cells"),
    ],
)
def test_bad_images(load, content, complaint):
    with pytest.raises(InvalidInput, match=f"floor.yaml: .*a.pgm: {complaint}"):
        load(content, image="a.pgm")


def test_an_image_is_not_a_map():
    with pytest.raises(InvalidInput, match="which names its image"):
        load_map("floor.pgm")


@pytest.mark.parametrize("line_end", ["\n", "\r", " \r\n\r\n"])
def test_movingai_rows_keep_their_order(tmp_path, monkeypatch, line_end):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.map").write_bytes(MOVINGAI.replace("\n", line_end).encode("utf-8-sig"))
    assert load_map("~/a.map") == Grid(np.array([[0, 0, 0, 1], [1, 1, 1, 0]], dtype=bool), 1.0)


@pytest.mark.parametrize(
    ("clean", "typed", "complaint"),
    [
        ("map\n", "", "the line 'map', which ends the header, is missing"),
        ("width 4\n", "", "width is missing"),
        ("width 4", "height 4", "line 3: height is repeated"),
        ("width 4", "width four", "line 3: expected 'type octile', 'height N' or 'width N'"),
        ("height 2", "height 3", "height is 3, but there are 2 rows"),
        ("height 2", "height 900000000", "a map may have 100,000,000 cells"),
        ("OTW.", "OTW", "line 6: width is 4, but the row has 3"),
        (".GS", ".x.", "line 5: 'x' is none of the cells"),
    ],
)
def test_bad_movingai(tmp_path, clean, typed, complaint):
    (tmp_path / "a.map").write_text(MOVINGAI.replace(clean, typed))
    with pytest.raises(InvalidInput, match=re.escape(f"a.map: {complaint}")):
        load_map(tmp_path / "a.map")
