"""Tables of random sequential layouts, held to the tests' model and to the one-record calls."""

import random

import pytest
from support import ENGINES, draws
from support.random_sequences import RandomSequence, damaged
from support.sequence_model import read
from support.sequence_tables import nested_values, without_nones

import bitlayout as bl

pa = pytest.importorskip("pyarrow")
SEEDS = range(draws(120))


def drawn(seed):
    world = RandomSequence(random.Random(seed))
    return world, [bl.load(world.document, engine=engine)["top"] for engine in ENGINES]


def failure(call, *arguments):
    try:
        call(*arguments)
    except (bl.DecodeError, bl.EncodeError) as error:
        return error.args[0], error.field, getattr(error, "offset", None), error.row
    return None


def values_in(world, table):
    table.validate(full=True)
    read_binary = lambda name, data: read(world.layouts, name, data)  # noqa: E731
    return [nested_values(world.layouts, "top", row, read_binary) for row in table.to_pylist()]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_table_has_the_models_values_and_the_errors_of_unpack(seed):
    world, codecs = drawn(seed)
    records = [codecs[0].pack(world.given()) for _ in range(4)]
    records += [damaged(world.rng, record) for record in records]
    world.rng.shuffle(records)
    models = list(map(world.model, records))
    good = [record for record, model in zip(records, models, strict=True) if model is not None]
    tables = [codec.unpack_arrow(good) for codec in codecs]
    assert tables[0].equals(tables[-1], check_metadata=True)
    assert values_in(world, tables[0]) == [without_nones(one) for one in models if one is not None]
    for codec in codecs:
        assert codec.valid_rows(records).tolist() == [model is not None for model in models]
        if None in models:
            row = models.index(None)
            wanted = *failure(codec.unpack_dict, records[row])[:3], row
            assert failure(codec.unpack_arrow, records) == wanted
    names = world.rng.sample(tables[0].column_names, 1 + tables[0].num_columns // 3)
    assert codecs[0].unpack_arrow(good, fields=names).equals(tables[0].select(names))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_records_back_to_back_are_those_of_iter_unpack(seed):
    world, codecs = drawn(seed)
    data = b"".join(codecs[0].pack(world.given()) for _ in range(3))

    def read_all():
        return [codecs[0].unpack_dict(bytes(record)) for record in codecs[0].iter_unpack(data)]

    for codec in codecs:
        assert failure(codec.unpack_arrow, data) == failure(read_all)
        if not failure(read_all):
            assert values_in(world, codec.unpack_arrow(data)) == list(without_nones(read_all()))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_table_packs_as_its_rows_do_whichever_columns_are_left_out(seed):
    world, codecs = drawn(seed)
    given = [world.given() for _ in range(4)]
    records = list(map(codecs[0].pack, given))
    labels = world.rng.random() < 0.5
    table, raw = (one.unpack_arrow(records, labels=labels) for one in (codecs[0], codecs[0].raw))
    stated = {name for values in given for name in values}
    wanted = [name for name in table.column_names if name.partition(".")[0] in stated]
    for codec in codecs:
        assert codec.pack_columns(table) == codec.raw.pack_columns(raw) == b"".join(records)
        if wanted:
            rows = [{k: v for k, v in codec.unpack_dict(one).items() if k in stated} for one in records]  # fmt: skip
            assert codec.pack_columns(table.select(wanted)) == b"".join(map(codec.pack, rows))
    assert codecs[0].pack_columns(table.slice(1, 2).to_pydict()) == b"".join(records[1:3])
