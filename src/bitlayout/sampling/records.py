"""Draws records until one passes `strict`, which the engines judge as they would any other."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from random import Random
from typing import Any

from bitlayout.engines.checks import data_error, violations
from bitlayout.engines.given import from_mapping
from bitlayout.engines.given_elements import elements_of
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import DataError, EncodeError, LayoutError
from bitlayout.sampling.fixed import FixedDraw, Pins, by_name
from bitlayout.sampling.search import DeadEnd, Search
from bitlayout.sampling.sequential import Pass
from bitlayout.sequences.engine import SequenceEngine, sequence_engine_for
from bitlayout.wording import shown

_MOST_PASSES = 16
_SPARING_PASSES = 3
# A search gives up after so many attempts, or once it has had the least and spent the effort.
_MOST_ATTEMPTS = 300
_LEAST_ATTEMPTS = 8
_USUAL_PARTS = 2000
_EFFORT = 150_000


def random_bytes(
    engine: PythonEngine | SequenceEngine, rng: Random, fields: Mapping[str, Any]
) -> bytes:
    if not isinstance(rng, Random):
        raise LayoutError(f"needs a random.Random, as in random.Random(1), not {shown(rng)}")
    attempt = (
        _sequential(engine, fields)
        if isinstance(engine, SequenceEngine)
        else _fixed(engine, fields)
    )
    effort, failure = 0, EncodeError("")
    for count in range(1, _MOST_ATTEMPTS + 1):
        search = Search(rng)
        try:
            return attempt(search)
        except DeadEnd as obstacle:
            failure = EncodeError(f"found no {engine.plan.name} that {obstacle}")
        except DataError as error:
            failure = EncodeError(str(error), error.field)
        effort += search.effort
        if effort > _EFFORT and count >= _LEAST_ATTEMPTS:
            break
    raise failure


def _settled(search: Search, one_pass: Callable[[], Any]) -> Any:
    """The result of the first pass that changes nothing and leaves no goal unmet."""
    for count in range(_MOST_PASSES):
        search.start_pass(spares_kinds=count < _SPARING_PASSES)
        result = one_pass()
        if goal := search.unmet():
            search.obstacle = goal.text
            if not (search.has_moved or search.spares_kinds):
                break
        elif not search.is_stale:
            return result
    raise DeadEnd(search.obstacle)


def _fixed(engine: PythonEngine, fields: Mapping[str, Any]) -> Callable[[Search], bytes]:
    given = from_mapping(engine.binding, fields)
    plan, pins = engine.plan.interpreted or engine.plan, Pins.of(engine.plan, given)

    def attempt(search: Search) -> bytes:
        draw = FixedDraw(search, plan, (), pins)
        _settled(search, partial(draw.pursue, by_name(given)))
        image = draw.image()
        for fault in violations(plan, image, "strict"):
            raise data_error(EncodeError, fault.path, fault.message)
        # A view may have had the last word on a selector's bits.
        if not all(one.is_present(image) for one in elements_of(engine.plan, given)):
            raise DeadEnd("has all the fields that are given")
        return bytes(engine.shuffle(image))

    return attempt


def _sequential(engine: SequenceEngine, fields: Mapping[str, Any]) -> Callable[[Search], bytes]:
    strict = sequence_engine_for(engine.binding, "strict", engine.is_native)
    # A record of very many parts is more often bad luck than a need, so it is a last resort.
    part_limits = iter([_USUAL_PARTS] * 3)

    def attempt(search: Search) -> bytes:
        most_parts = next(part_limits, math.inf)
        record = _settled(search, lambda: Pass(strict, search, most_parts).record(fields))
        data = strict.pack(record.value())
        for flaw in strict.flaws(strict.unpack(data)) if strict.roles.has_seeks else ():
            raise data_error(EncodeError, flaw.path, flaw.message)
        return data

    return attempt
