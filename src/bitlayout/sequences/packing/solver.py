"""Runs the work of packing as far as it goes, and then gives way on one thing at a time."""

from collections import deque
from collections.abc import Callable
from enum import IntEnum, auto
from functools import partial

from bitlayout.sequences.packing.unknowns import Guessable, Linear, Unknown, Waiting


class Resort(IntEnum):
    """What is done when all the work is waiting, from first to last."""

    # A switch's key takes its default, so that the data in its case can be drafted.
    CHOOSE_CASE = auto()
    # So does a selector that no given field has chosen.
    SELECT = auto()
    # A size is rounded up to hold its data.
    ROUND_UP = auto()
    # Bytes, text and arrays that are not given are empty.
    LEAVE_EMPTY = auto()
    # A varint that counts its own bytes is taken to have the fewest that were not yet too few.
    GUESS_LENGTH = auto()
    # A field of a record that is being changed stays present, or absent.
    KEEP = auto()
    # Of the unknowns in one equation, some take their defaults.
    NARROW = auto()
    # A field whose offset is not given goes after all the others.
    PLACE = auto()
    # A field that is not given is there or not as its `when` has it with the least length so far.
    SUPPOSE = auto()
    # Whatever is waited for takes its default.
    DEFAULT = auto()


class Task:
    """`work` is run again whenever something that it waited for is decided."""

    def __init__(self, work: Callable[["Task"], None]) -> None:
        self.work = work
        self.waiting: Waiting | None = None
        # What it could do at each resort. `work` says so before it waits.
        self.resorts: dict[Resort, Callable[[], None]] = {}
        self.is_queued = False


class Solver:
    def __init__(self) -> None:
        self._queue: deque[Task] = deque()
        self._stuck: dict[Task, None] = {}
        # It changes with every decision, so a value that was worked out holds as long as it does.
        self.moment = 0

    def add(self, work: Callable[[Task], None]) -> None:
        self._wake(Task(work))

    def run(self) -> bool:
        """False if some work is left that nothing can help."""
        self._drain()
        while self._stuck:
            if not any(map(self._give_way, Resort)):
                return False
        return True

    def _wake(self, task: Task) -> None:
        if not task.is_queued:
            task.is_queued = True
            self._queue.append(task)

    def _drain(self) -> None:
        while self._queue:
            task = self._queue.popleft()
            task.is_queued, task.resorts = False, {}
            self.moment += 1
            try:
                task.work(task)
                self._stuck.pop(task, None)
            except Waiting as waiting:
                task.waiting, self._stuck[task] = waiting, None
                for pending in waiting.on:
                    pending.waiters.append(partial(self._rouse, task))

    def _rouse(self, task: Task) -> None:
        if task in self._stuck:
            self._wake(task)

    def _give_way(self, resort: Resort) -> bool:
        """For every task at once, since going back to the first each time would be quadratic."""
        has_helped = False
        for task in list(self._stuck):
            if task in self._stuck and self._action(task, resort):
                # Giving way on the tasks before it may have opened an earlier resort.
                action = next(filter(None, (self._action(task, one) for one in Resort)))
                action()
                self._wake(task)
                self._drain()
                has_helped = True
        return has_helped

    @staticmethod
    def _action(task: Task, resort: Resort) -> Callable[[], None] | None:
        assert task.waiting
        unknowns = task.waiting.unknowns
        if resort is Resort.SELECT:
            return next((one.choose for one in unknowns if not one.is_solved), None)
        if resort is Resort.GUESS_LENGTH:
            return next((one.guess for one in task.waiting.on if isinstance(one, Guessable)), None)
        if resort is Resort.DEFAULT:
            return unknowns[0].choose if unknowns else None
        return task.resorts.get(resort)


def choose_all(unknowns: list[Unknown]) -> None:
    for unknown in unknowns:
        if not unknown.is_settled:
            unknown.choose()


def narrow(unknowns: list[Unknown], last: Unknown | None = None) -> None:
    """One that was supposed to have a value takes it, or else those that state a default.

    If that is none or all of them, only `last` is left to be solved.
    """
    supposed = [unknown for unknown in unknowns if unknown.supposed is not None]
    for some in (supposed[:1], [unknown for unknown in unknowns if unknown.has_default]):
        if 0 < len(some) < len(unknowns):
            choose_all(some)
            return
    choose_all([one for one in unknowns if one is not last or len(unknowns) == 1])


def only_unknown(task: Task, value: Linear, last: Unknown | None = None) -> tuple[Unknown, int]:
    """The one unknown in `value`, and its factor."""
    if len(value.factors) > 1:
        task.resorts[Resort.NARROW] = lambda: narrow(list(value.factors), last)
        raise Waiting(*value.factors)
    return next(iter(value.factors.items()))


def bound(task: Task, value: Linear, least: int, resort: Resort) -> Waiting:
    """Have `value` come to at least `least`, unless something settles it sooner."""
    unknown, factor = only_unknown(task, value)
    if factor > 0:
        floor = -((value.constant - least) // factor)
        unknown.floor = floor if unknown.floor is None else max(unknown.floor, floor)
    else:
        ceiling = (least - value.constant) // factor
        unknown.ceiling = ceiling if unknown.ceiling is None else min(unknown.ceiling, ceiling)
    task.resorts[resort] = unknown.choose
    return Waiting(unknown)
