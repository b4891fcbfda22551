"""Put moved waypoints back on the free side of their tangents, so that no round makes contact."""

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.diffusion.chain import Chain
from tfdp_ros.diffusion.engine import GROWTH, LEASH, Batch, Singles
from tfdp_ros.diffusion.window import Window, apply_moves
from tfdp_ros.runtime.jit import builder, inline, routine
from tfdp_ros.world.geometry import Indices, Record, Records, norm

# Passes first push waypoints out, then take back a part of their moves, and at last all of them.
_PUSHING, _SHORTENING = 6, 14
_OVERSHOOT = 1.2


@builder
def accept(chain: Chain, window: Window, offsets: Indices, batch: Batch, moves: Singles) -> float:
    """Move the chain as far as is free of contact. Returns the longest move, in radii."""
    touched, turn = np.zeros(len(batch.keys), np.int64), 0
    while _repair(batch, batch.obstacles, moves, touched, turn) + _repair(
        batch, batch.pairs, moves, touched, turn
    ):
        turn += 1
    return apply_moves(chain, window, offsets, moves)


@inline
def _move(moves: Singles, index: int) -> complex:
    return complex(np.float64(moves[0, index]), np.float64(moves[1, index]))


@inline
def _set(batch: Batch, moves: Singles, index: int, move: complex) -> None:
    move *= min(1.0, batch.waypoints[LEASH, index] / max(norm(move), 1e-300))
    moves[0, index], moves[1, index] = move.real, move.imag


@inline
def _lost(batch: Batch, moves: Singles, step: int) -> float:
    """The room that a step loses to rounding and to a tapering margin."""
    head = abs(moves[0, step]) + abs(moves[1, step])
    tail = abs(moves[0, step + 1]) + abs(moves[1, step + 1])
    return float(batch.waypoints[GROWTH, step] * max(head, tail))


@routine
def _repair(
    batch: Batch, contacts: Records, moves: Singles, touched: NDArray[np.int64], turn: int
) -> int:
    """One pass. `touched` is the pass up to which each step needs a look. Counts the faults."""
    faults = 0
    for number in range(len(contacts)):
        line = contacts[number]
        if max(touched[line.index], touched[line.other]) < turn:
            continue
        lost = _lost(batch, moves, line.index) + _lost(batch, moves, line.other)
        for end in range(2):
            own, other = np.uint32(line.index + end), np.uint32(line.other + end)
            gain = line.x * (moves[0, own] - moves[0, other])
            gain += line.y * (moves[1, own] - moves[1, other])
            gap = line.tail if end else line.head
            if gap + gain < lost:
                faults += 1
                _mend(batch, line, moves, end, gap, lost - gain, turn)
                for step in range(-1, 2):
                    touched[line.index + step] = turn + 1
                    if line.other:
                        touched[line.other + step] = turn + 1
    return faults


@inline
def _mend(
    batch: Batch, line: Record, moves: Singles, end: int, gap: float, loss: float, turn: int
) -> None:
    """For one end of a step that has lost more than its gap."""
    own, other = line.index + end, line.other + end
    movable = int(batch.waypoints[LEASH, own] > 0.0) + int(batch.waypoints[LEASH, other] > 0.0)
    if turn < _PUSHING and movable:
        push = complex(line.x, line.y) * ((_OVERSHOOT * (loss - gap) + 1e-3 * line.size) / movable)
        _set(batch, moves, own, _move(moves, own) + push)
        _set(batch, moves, other, _move(moves, other) - push)
        return
    share = 0.9 * gap / loss if turn < _SHORTENING else 0.0
    if _move(moves, own) == 0.0 and _move(moves, other) == 0.0:  # the other end's move is at fault
        own, other = line.index + 1 - end, line.other + 1 - end
    for index in (own, other):
        _set(batch, moves, index, _move(moves, index) * share)
