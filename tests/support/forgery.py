"""Hands the C extensions plans and tasks with one part changed at random."""

from contextlib import suppress
from unittest import mock

import numpy as np

import bitlayout as bl
from bitlayout.columns import program_runner
from bitlayout.engines import lowering
from bitlayout.engines.storage import native
from bitlayout.sequences.lowering import lowered_tree
from bitlayout.sequences.parts import Part
from support.random_layouts import random_layout
from support.random_sequences import RandomSequence, damaged

ODD = [
    -1,
    0,
    1,
    2,
    3,
    5,
    7,
    8,
    63,
    64,
    65,
    2**20,
    2**31,
    2**62,
    -(2**63),
    2**64,
    None,
    (),
    b"",
    "x",
]
ERRORS = (ValueError, TypeError, OverflowError, AttributeError, IndexError, BufferError)


def changed(rng, value):
    if isinstance(value, dict) and value:
        key = rng.choice(list(value) + ["fields"] * 9 * ("fields" in value))
        return {**value, key: changed(rng, value[key])}
    if isinstance(value, (tuple, list)) and value and rng.random() < 0.9:
        at = rng.randrange(len(value))
        return (*value[:at], changed(rng, value[at]), *value[at + 1 :])
    if isinstance(value, bytes) and value:
        at = rng.randrange(len(value))
        return value[:at] + rng.randbytes(rng.choice([0, 1, 1, 1, 4])) + value[at + 1 :]
    if isinstance(value, (np.ndarray, memoryview)):
        return value[: rng.randrange(len(value) + 1)]
    return (
        value + rng.choice([-8, -1, 1, 8])
        if isinstance(value, int) and rng.random() < 0.5
        else rng.choice(ODD)
    )


def exercise_forged_plan(rng):
    layout, engine_type = random_layout(rng, constraints=True), lowering.native.Engine
    with mock.patch.object(lowering, "native") as spy:
        spy.Engine.side_effect = engine_type
        codec = bl.Codec(layout, check=rng.choice(["strict", "none"]))
    spec = changed(rng, spy.Engine.call_args.kwargs)
    try:
        forged = engine_type(**spec)
    except ERRORS:
        return "refused"
    data = rng.randbytes(spec["size"])
    values = bl.Codec(layout, check="none").unpack_dict(rng.randbytes(codec.size))
    for call in (forged.unpack_tuple, forged.unpack_dict, lambda _: forged.pack(values)):
        with suppress(*ERRORS):
            call(data)
    for name, value in values.items():
        with suppress(*ERRORS):
            record = forged.unpack(data)
            repr(record[name])
            record[name] = value
    return "ran"


def exercise_forged_tree(rng):
    """One sequential layout, forged many times, since compiling it costs far more."""
    world = RandomSequence(rng)
    codec = bl.load(world.document, check=rng.choice(["declared", "none"]))["top"]
    engine, given = codec._python, world.given()
    data, (_, nodes, layouts, *levels) = codec.pack(given), lowered_tree(engine)
    results = set()
    for _ in range(100):
        parts = (
            (changed(rng, nodes), layouts) if rng.random() < 0.7 else (nodes, changed(rng, layouts))
        )
        try:
            forged = native.Tree(mock.Mock(), *parts, *levels)
        except ERRORS:
            results.add("refused")
            continue
        for one in data, damaged(rng, data):
            with suppress(*ERRORS, LookupError):
                forged.pack(given), forged.unpack_dict(one), forged.unpack_tuple(one)
                forged.walk(one, 0, len(one), False, Part, None)
                reader = forged.reader(one, 1)
                [reader and reader.field(name) for name in codec.schema.fields]
        results.add("ran")
    return results


def exercise_forged_task(rng):
    """Either the program or one of its runs is changed."""
    layout, kernels = random_layout(rng, constraints=True), native
    codec, calls = bl.Codec(layout, check=rng.choice(["strict", "none"])), []

    def spied_program(*source):
        program = mock.Mock(wraps=kernels.Program(*source))
        calls.append((source, program))
        return program

    data = rng.randbytes(9 * codec.size)
    with mock.patch.object(program_runner, "native", Program=spied_program):
        for step in (
            codec.unpack_arrow,
            lambda data: codec.pack_columns(codec.unpack_columns(data)),
        ):
            with suppress(bl.LayoutError):
                step(data)
        codec.valid_rows(data, offsets=[0, 3])
    runs = [(source, call) for source, program in calls for call in program.mock_calls]
    source, (name, arguments, _) = rng.choice(runs)
    if rng.random() < 0.6:
        source = changed(rng, source)
    else:
        arguments = changed(rng, arguments)
    try:
        getattr(kernels.Program(*source), name)(*arguments)
    except (*ERRORS, MemoryError):
        return "refused"
    return "ran"
