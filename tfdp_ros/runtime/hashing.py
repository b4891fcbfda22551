"""Random numbers as a function of a counter, so that no order of work can change them."""

from typing import Any

from tfdp_ros.runtime.jit import inline

_WORD = 0xFFFFFFFF


@inline
def scramble(word: Any) -> Any:
    """A 32-bit hash of integers, arrays or tensors. No signed 64-bit product here can overflow."""
    word = word & _WORD
    word = ((word ^ (word >> 16)) * 0x21F0AAAD) & _WORD
    word = ((word ^ (word >> 15)) * 0x735A2D97) & _WORD
    return word ^ (word >> 15)
