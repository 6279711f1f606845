"""Many records at once give what one at a time gives."""

from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import draws
from support.bulk import flattened, one_at_a_time, outcome, same, same_in_arrow, varied_records
from support.random_layouts import random_layout, randoms

import bitlayout as bl
from bitlayout.columns import pack
from bitlayout.columns.lowering import NoFastForm

CHECKS = st.sampled_from(["declared", "strict", "none"])


@settings(max_examples=draws(25))
@given(randoms)
def test_columns_hold_each_records_values(kernels, rng):
    layout = random_layout(rng, constraints=True, lossy=True)
    codec, single = (bl.Codec(layout, check="none", engine=name) for name in (kernels, "auto"))
    if rng.random() < 0.15:
        codec, single = codec.raw, single.raw
    records, gap = varied_records(rng, layout, rng.choice([0, 1, 7, 70])), rng.choice([0, 0, 3])
    data = b"ahead" + b"".join(record + bytes(gap) for record in records)
    stride = codec.size + gap
    place = rng.choice([{"offset": 5, "stride": stride}, {"offsets": range(5, len(data), stride)}])
    columns = codec.unpack_columns(data, **place)
    table = codec.unpack_arrow(data, labels=False, **place)
    table.validate(full=True)
    assert list(columns) == table.column_names == list(flattened({}, layout))
    for row, (record, cells) in enumerate(zip(records, table.to_pylist(), strict=True)):
        for name, wanted in flattened(single.unpack_dict(record), layout).items():
            assert same(columns[name][row], wanted), name
            assert same_in_arrow(cells[name], wanted), name


@settings(max_examples=draws(25))
@given(randoms, CHECKS)
def test_the_same_rows_are_refused_in_the_same_words(kernels, rng, check):
    layout = random_layout(rng, constraints=True, lossy=True)
    codec, single = (bl.Codec(layout, check=check, engine=name) for name in (kernels, "auto"))
    if rng.random() < 0.15:
        codec, single = codec.raw, single.raw
    records = varied_records(rng, layout, 40)
    data = b"".join(records)
    passes = [not isinstance(outcome(single.unpack, record), tuple) for record in records]
    assert codec.valid_rows(data).tolist() == passes
    wanted = one_at_a_time(lambda record: bytes(single.unpack(record)), records)
    assert outcome(lambda: codec.unpack_columns(data, fields=[]) or data) == wanted


@settings(max_examples=draws(18))
@given(randoms, CHECKS)
def test_columns_pack_as_each_records_values_do(kernels, rng, check):
    layout = random_layout(rng, constraints=True, lossy=True)
    codec, single = (bl.Codec(layout, check=check, engine=name) for name in (kernels, "auto"))
    loose = bl.Codec(layout, check="none")
    if rng.random() < 0.15:
        codec, single, loose = codec.raw, single.raw, loose.raw
    records = varied_records(rng, layout, 30)
    if rng.random() < 0.8:
        records = [r for r in records if type(outcome(single.pack, loose.unpack_dict(r))) is bytes]
    data, dicts = b"".join(records), [loose.unpack_dict(record) for record in records]
    columns = loose.unpack_columns(data)
    lists = {name: [flattened(values, layout)[name] for values in dicts] for name in columns}
    wanted = one_at_a_time(single.pack, dicts)
    tables = (loose.unpack_arrow(data, labels=labels) for labels in (True, False))
    for table in (columns, lists, *tables):
        assert outcome(codec.pack_columns, table) == wanted
    pairs = zip(map(loose.unpack, records), dicts, strict=True)
    wanted = one_at_a_time(lambda pair: single.pack(pair[0], **pair[1]), pairs)
    assert outcome(codec.pack_columns, columns, base=data) == wanted


@settings(max_examples=draws(35))
@given(randoms, CHECKS)
def test_some_columns_of_other_records_pack_as_they_do_row_by_row(kernels, rng, check):
    """Arms, defaults, views, nulls and checksums all come into play."""
    layout = random_layout(rng, constraints=True, lossy=True)
    codec, loose = bl.Codec(layout, check=check, engine=kernels), bl.Codec(layout, check="none")
    first, second, bases = (varied_records(rng, layout, 24) for _ in range(3))
    sources = [loose.unpack_columns(b"".join(records)) for records in (first, second)]
    columns = {}
    for name in rng.sample(list(sources[0]), rng.randint(1, len(sources[0]))):
        column = sources[rng.random() < 0.2][name]
        if rng.random() < 0.3:
            column = np.ma.array(column, copy=True)
            column[[rng.random() < 0.4 for _ in first]] = np.ma.masked
        columns[name] = column
    has_base = rng.random() < 0.4

    def packed(codec, rows):
        base = b"".join(bases[row] for row in rows) if has_base else None
        return outcome(codec.pack_columns, {k: v[rows] for k, v in columns.items()}, base=base)

    with mock.patch.object(pack, "packing", side_effect=NoFastForm):
        by_rows = bl.Codec(layout, check=check)
        wanted = [packed(by_rows, [row]) for row in range(len(first))]
    good = [row for row, one in enumerate(wanted) if isinstance(one, bytes)]
    assert packed(codec, good) == b"".join(wanted[row] for row in good)
    for row in set(range(len(first))) - set(good):
        assert packed(codec, [*good[:3], row]) == (*wanted[row][:3], len(good[:3]))


@settings(max_examples=draws(25))
@given(randoms)
def test_slices_and_chunks_of_a_table_pack_as_its_rows(rng):
    layout = random_layout(rng, views=False)
    codec = bl.Codec(layout)
    table = codec.unpack_arrow(b"".join(varied_records(rng, layout, 40)))
    table.validate(full=True)
    packed, start, cut = (
        codec.pack_columns(table),
        rng.choice([1, 8, 13, 16]),
        rng.randrange(17, 40),
    )
    assert codec.pack_columns(table[start:cut]) == packed[start * codec.size : cut * codec.size]
    assert codec.pack_columns(pa.concat_tables([table[:cut], table[cut:]])) == packed


@pytest.mark.parametrize("size", [*range(1, 18), 22, 32, 64, 100])
@pytest.mark.parametrize("order", [("little", "lsb0"), ("big", "msb0")])
def test_every_record_size_across_many_blocks(kernels, size, order):
    widths = [min(13, 8 * size - start) for start in range(0, 8 * size, 13)]
    fields = {f"f{i}": {"width": width} for i, width in enumerate(widths)}
    codec = bl.Codec(
        {"byte_order": order[0], "bit_order": order[1], "fields": fields}, engine=kernels
    )
    data = np.random.default_rng(size).bytes(1100 * size)
    numbers = [int.from_bytes(data[at : at + size], order[0]) for at in range(0, len(data), size)]
    columns = codec.unpack_columns(data)
    for i, width in enumerate(widths):
        shift = 13 * i if order[1] == "lsb0" else 8 * size - 13 * i - width
        assert columns[f"f{i}"].tolist() == [(number >> shift) % 2**width for number in numbers]
    assert codec.pack_columns(columns) == data


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1), (1, -100), (1, 70_000), (-1, 5)])
def test_narrow_fields_fill_whole_vectors_and_a_tail(kernels, order, signed, scale, offset):
    numbers = np.random.default_rng(2).integers(0, 2**64, 151, dtype="u8").tolist()
    data = b"".join(number.to_bytes(8, order) for number in numbers)
    for width in [2, 7, 8, 9, 15, 16, 17, 31, 32]:
        for at in [0, 5, 31, 64 - width]:
            field = {"at": at, "width": width, "type": "int" if signed else "uint"}
            fields = {"x": field | {"scale": scale, "offset": offset}}
            layout = {"width": 64, "byte_order": order, "bit_order": "lsb0", "fields": fields}
            raws = [(number >> at) % 2**width for number in numbers]
            wanted = [(raw - signed * (raw >> width - 1 << width)) * scale + offset for raw in raws]
            assert bl.Codec(layout, engine=kernels).unpack_columns(data)["x"].tolist() == wanted


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"])
@pytest.mark.parametrize("width", [1, 7, 8, 16, 31, 32, 33, 63, 64])
def test_ranges_are_checked_for_every_input_dtype(kernels, dtype, width):
    limits = np.iinfo(dtype)
    for kind, scale, offset in [("uint", 1, 0), ("int", 1, 0), ("uint", 1, -9), ("int", -3, 7)]:
        field = {"at": 3, "width": width, "type": kind, "scale": scale, "offset": offset}
        codec = bl.Codec({"fields": {"x": field}}, engine=kernels)
        ends = [0, 2**width, 2 ** (width - 1), -(2 ** (width - 1))]
        edges = {(end + step) * scale + offset for end in ends for step in (-1, 0)}
        for value in edges | {limits.min, limits.max}:
            if limits.min <= value <= limits.max:
                wanted = one_at_a_time(codec.pack_tuple, [(value,)])
                column = np.array([value], dtype)
                assert outcome(codec.pack_columns, {"x": column}) == wanted


@pytest.mark.parametrize("rounding", ["nearest_even", "toward_zero", "up", "down"])
@pytest.mark.parametrize("name", sorted(bl.numeric.floats.FLOAT_FORMATS))
def test_floats_round_as_single_values_do(name, rounding):
    format, rng = bl.numeric.float_format(name), np.random.default_rng(1)
    patterns = [0, 1, format.max_finite - 1, *rng.integers(0, format.max_finite, 60).tolist()]
    ties = np.array([format.decode(p) / 2 + format.decode(p + 1) / 2 for p in patterns])
    values = [*ties, *np.nextafter(ties, 0), *np.nextafter(ties, np.inf), 1e300, 5e-324, np.inf]
    values += [-value for value in values if format.signed] + [np.nan] * bool(format.nan)
    field = {"type": name, "rounding": rounding, "overflow": "saturate"}
    codec = bl.Codec({"fields": {"v": field}})
    wanted = [format.encode(value, rounding, "saturate") for value in values]
    packed = b"".join(raw.to_bytes(codec.size, "little") for raw in wanted)
    assert codec.pack_columns({"v": np.array(values)}) == packed
    assert b"".join(codec.pack(v=value) for value in values) == packed
