"""The time limit, the cancel check and the threads."""

import math
import threading
import time

import pytest

from tfdp_ros.runtime.budget import Budget, Cancelled, OutOfTime

COSTLY = 1e9  # nanoseconds for each item, so that every one is a slice of its own
PATIENCE = 30  # seconds


def until_stopped(budget):
    while True:
        budget.check()
        time.sleep(0.001)


def test_check_raises_after_the_deadline_and_a_cancel_comes_first():
    Budget(math.inf, cancelled=lambda: False).check()
    with pytest.raises(OutOfTime):
        Budget(-1).check()
    with pytest.raises(Cancelled):
        Budget(-1, cancelled=lambda: True).check()


def test_a_changed_budget_keeps_the_rest():
    later = Budget(-1, 3, lambda: True).changed(100)
    assert (later.threads, later.changed(threads=1).threads) == (3, 1)
    assert 50 < later.remaining < 100
    with pytest.raises(Cancelled):
        later.check()


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("count", [0, 1, 5, 101])
@pytest.mark.parametrize("cost", [1, 1e5, COSTLY])
def test_spread_covers_each_item_once_and_in_order(threads, count, cost):
    def work(first, stop, offset):
        return [item + offset for item in range(first, stop)]

    parts = Budget(math.inf, threads).spread(work, count, cost, 10)
    assert [item for part in parts for item in part] == list(range(10, 10 + count))


def test_spread_keeps_the_order_when_a_later_slice_ends_first():
    second_is_done = threading.Event()

    def work(first, stop):
        if first == 1:
            second_is_done.set()
        return first, second_is_done.wait(PATIENCE)

    assert Budget(math.inf, 2).spread(work, 2, COSTLY) == [(0, True), (1, True)]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_cancel_stops_spread_between_slices(threads):
    done = []
    budget = Budget(math.inf, threads, lambda: len(done) >= 5)
    with pytest.raises(Cancelled):
        budget.spread(lambda first, stop: done.append(first), 100, COSTLY)
    assert 5 <= len(done) < 5 + threads


@pytest.mark.parametrize("in_caller", [True, False])
def test_spread_raises_the_error_of_any_thread_once_all_have_ended(in_caller):
    caller, both, ended = threading.get_ident(), threading.Barrier(2, timeout=PATIENCE), []

    def work(first, stop):
        both.wait()
        if (threading.get_ident() == caller) == in_caller:
            raise KeyError("planted")
        time.sleep(0.02)
        ended.append(first)

    with pytest.raises(KeyError, match="planted"):
        Budget(math.inf, 2).spread(work, 2, COSTLY)
    assert len(ended) == 1


def test_together_runs_all_at_once_with_one_thread_each():
    everyone, seen = threading.Barrier(3, timeout=PATIENCE), []

    def work(thread, threads, budget, word):
        everyone.wait()
        seen.append((thread, threads, budget.threads, word))

    Budget(math.inf, 8).together(work, 3, "go")
    assert sorted(seen) == [(thread, 3, 1, "go") for thread in range(3)]


@pytest.mark.parametrize("culprit", [0, 1, 2])
def test_an_error_in_one_thread_stops_the_others_and_is_the_one_raised(culprit):
    def work(thread, threads, budget):
        if thread == culprit:
            raise KeyError("planted")
        until_stopped(budget)

    budget = Budget(PATIENCE)
    with pytest.raises(KeyError, match="planted"):
        budget.together(work, 3)
    assert budget.remaining > 0


def test_together_ends_on_a_cancel_and_on_the_deadline():
    with pytest.raises(Cancelled):
        Budget(PATIENCE, 0, lambda: True).together(lambda *given: until_stopped(given[2]), 3)
    with pytest.raises(OutOfTime):
        Budget(0.01).together(lambda *given: until_stopped(given[2]), 3)
