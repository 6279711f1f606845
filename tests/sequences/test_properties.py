"""Random sequential layouts, held to the tests' own model, on both engines."""

import random

import pytest
from support import ENGINES, draws
from support.random_sequences import RandomSequence, damaged

import bitlayout as bl

SEEDS = range(draws(150))


def holds(values, given):
    """Whether all that was given reads back."""
    if isinstance(given, dict):
        return all(holds(values.get(name), item) for name, item in given.items())
    if isinstance(given, list):
        return len(values) == len(given) and all(map(holds, values, given))
    return given in (values, getattr(values, "name", values))


def outcome(call, *arguments):
    try:
        return call(*arguments)
    except (bl.DecodeError, bl.EncodeError) as error:
        return type(error), str(error), error.field, getattr(error, "offset", None)


def drawn(seed):
    world = RandomSequence(random.Random(seed))
    return world, [bl.load(world.document, engine=engine)["top"] for engine in ENGINES]


@pytest.mark.parametrize("seed", SEEDS)
def test_records_are_written_and_read_as_the_model_reads_them(seed):
    world, codecs = drawn(seed)
    for _ in range(2):
        given = world.given()
        (data,) = {codec.pack(given) for codec in codecs}
        assert holds(world.model(data), given)
        for one in [data, *(damaged(world.rng, data) for _ in range(5))]:
            first, *others = [outcome(codec.unpack_dict, one) for codec in codecs]
            assert all(other == first for other in others)
            assert (first if isinstance(first, dict) else None) == world.model(one)
            if isinstance(first, dict):
                codec = world.rng.choice(codecs)
                assert bytes(codec.unpack(one)) == codec.pack(codec.unpack(one)) == one


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_an_assignment_gives_the_record_that_packing_would(seed):
    world, codecs = drawn(seed)
    codec, given = world.rng.choice(codecs), world.given()
    record = codec.unpack(codec.pack(given))
    assert codec.pack(codec.unpack_dict(bytes(record))) == bytes(record)
    for name, value in world.given().items():
        before = bytes(record)
        try:
            record[name] = value
        except bl.EncodeError:
            assert bytes(record) == before
            continue
        unchecked = bl.load(world.document, check="none")["top"]
        assert holds(unchecked.unpack_dict(bytes(record))[name], value)
        if not any("requires" in layout for layout in world.layouts.values()):
            assert world.model(bytes(record)) == codec.unpack_dict(bytes(record))
