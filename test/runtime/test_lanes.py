"""Vector arithmetic gives what NumPy gives, lane by lane."""

import numba
import numpy as np

from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.lanes import (
    WIDTH,
    as_floats,
    differ,
    load,
    maximum,
    minimum,
    square_root,
    store,
)


@numba.njit
def on_floats(values, out):
    a, b = load(values, 1), load(values, 3)
    store(out, 1, maximum(a - b, 0.0) * 2 + 1 / square_root(a * b))


@numba.njit
def on_words(words, out, floats):
    a, b = load(words, 0), load(words, 1)
    store(out, 0, scramble(a + b) ^ (minimum(a, b) | 1))
    store(floats, 0, as_floats(a >> 8))
    return differ(a, a), differ(a, b)


def test_floats_at_unaligned_places():
    values = np.random.RandomState(0).uniform(1, 2, WIDTH + 3).astype(np.float32)
    a, b, out = values[1 : WIDTH + 1], values[3:], np.full(WIDTH + 2, -1, np.float32)
    on_floats(values, out)
    assert out.tolist() == [-1, *(np.maximum(a - b, 0) * 2 + 1 / np.sqrt(a * b)), -1]


def test_words_are_unsigned_and_wrap_round():
    words = np.random.RandomState(0).randint(0, 2**32, WIDTH + 1, np.uint32)
    a, b = words[:-1].astype(np.int64), words[1:].astype(np.int64)
    out, floats = np.empty(WIDTH, np.uint32), np.empty(WIDTH, np.float32)
    assert on_words(words, out, floats) == (False, True)
    assert out.tolist() == (scramble(a + b) ^ (np.minimum(a, b) | 1)).tolist()
    assert floats.tolist() == (a >> 8).tolist()
    words[:-1] = 5
    assert on_words(words, out, floats) == (False, True)
