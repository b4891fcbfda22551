"""The solver's one priority queue: a binary heap in an array whose length the caller tracks."""

from tfdp_ros.runtime.jit import inline
from tfdp_ros.world.geometry import Records, record_type

ENTRY = record_type(key="f8", item="i8")


@inline
def push(heap: Records, size: int, key: float, item: int) -> int:
    """Add an item, and return the new size."""
    hole = size
    while hole > 0 and heap[(hole - 1) >> 1].key > key:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole].key, heap[hole].item = key, item
    return size + 1


@inline
def pop(heap: Records, size: int) -> tuple[float, int, int]:
    """Remove the item with the least key. Returns the key, the item and the new size."""
    key, item = heap[0].key, heap[0].item
    size -= 1
    hole, child, last = 0, 1, heap[size].key
    while child < size:
        child += heap[child + 1].key < heap[child].key  # the old last entry is still in place
        if heap[child].key >= last:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = heap[size]
    return key, item, size
