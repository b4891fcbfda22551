"""The cache never holds more than its capacity."""

from concurrent.futures import ThreadPoolExecutor

from tfdp_ros.runtime.memory import Memory


def test_what_has_gone_unused_for_longest_is_dropped():
    memory = Memory(10)
    memory.put("a", 1, 4)
    memory.put("b", 2, 4)
    assert memory.get("a") == 1
    memory.put("c", 3, 4)
    assert [memory.get(key) for key in "abc"] == [1, None, 3]


def test_a_replaced_entry_counts_once_and_an_oversized_one_is_not_kept():
    memory = Memory(10)
    for key in "abbbb":
        memory.put(key, key, 5)
    assert [memory.get(key) for key in "ab"] == ["a", "b"]
    memory.put("c", "c", 11)
    assert memory.get("c") is None


def test_the_bound_holds_under_many_threads():
    memory = Memory(100)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda turn: memory.put(turn % 50, True, 10), range(2000)))
    assert sum(bool(memory.get(key)) for key in range(50)) == 10
