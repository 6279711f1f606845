"""Many records at once give what one at a time gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.model import comparable
from support.random_layouts import random_layout, randoms

import bitlayout as bl


def flattened(values, layout, prefix=""):
    """One record's dict as a cell for each column; None for what is absent."""
    cells = {}
    for name, field in layout["fields"].items():
        value = (values or {}).get(name)
        elements = value or [None] * field["count"] if "count" in field else [value]
        if isinstance(field.get("type"), dict):
            parts = [flattened(item, field["type"], f"{prefix}{name}.") for item in elements]
        else:
            parts = [{prefix + name: item} for item in elements]
        for key in parts[0]:
            cells[key] = [part[key] for part in parts] if "count" in field else parts[0][key]
    return cells


def same(found, wanted):
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(same, found, wanted))
    if wanted is None or np.ma.is_masked(found):
        return wanted is None and np.ma.getmaskarray(found).all()
    if isinstance(wanted, bytes):
        return bytes(found.tolist()) == wanted
    if np.ndim(found):
        joined = sum(limb << 64 * i for i, limb in enumerate(found.tolist()))
        return joined == wanted % 2 ** (64 * len(found))
    return comparable(found.item()) == comparable(wanted)


def outcome(call):
    try:
        return call()
    except (bl.DecodeError, bl.EncodeError) as error:
        return type(error), error.args[0], error.field, error.row


def one_at_a_time(call, items):
    results = []
    for row, item in enumerate(items):
        results.append(outcome(lambda item=item: call(item)))
        if isinstance(results[-1], tuple):
            return (*results[-1][:3], row)
    return b"".join(results)


@settings(max_examples=70)
@given(randoms)
def test_columns_hold_each_records_values(kernels, rng):
    layout = random_layout(rng)
    codec, single = bl.Codec(layout, engine=kernels), bl.Codec(layout)
    count, stride = rng.choice([0, 1, 7, 70]), codec.size + rng.choice([0, 0, 3])
    data = rng.randbytes(5 + count * stride)
    starts = range(5, len(data), stride)
    records = [data[start : start + codec.size] for start in starts]
    dicts = [single.unpack_dict(record) for record in records]
    place = rng.choice([{"offset": 5, "stride": stride}, {"offsets": list(starts)}])
    columns = codec.unpack_columns(data, **place)
    assert list(columns) == list(flattened({}, layout))
    for row, values in enumerate(dicts):
        for name, wanted in flattened(values, layout).items():
            assert same(columns[name][row], wanted), name
    packed = b"".join(map(single.pack, dicts))
    assert codec.pack_columns(columns) == packed
    assert codec.pack_columns(columns, base=b"".join(records)) == b"".join(records)
    assert codec.pack_columns(codec.unpack_arrow(data, **place)) == packed
    lists = {name: [flattened(values, layout)[name] for values in dicts[:7]] for name in columns}
    assert codec.pack_columns(lists) == packed[: 7 * codec.size]


@settings(max_examples=70)
@given(randoms, st.sampled_from(["declared", "strict"]))
def test_the_same_rows_are_refused_in_the_same_words(kernels, rng, check):
    layout = random_layout(rng, constraints=True)
    codec, single = (bl.Codec(layout, check=check, engine=name) for name in (kernels, "auto"))
    loose = bl.Codec(layout, check="none")
    noise = [rng.randbytes(codec.size) for _ in range(6)]
    records = [loose.pack(), *(loose.pack(loose.unpack_dict(data)) for data in noise), *noise]
    data = b"".join(records)
    wanted = one_at_a_time(lambda record: bytes(single.unpack(record)), records)
    assert outcome(lambda: codec.unpack_columns(data, fields=[]) or data) == wanted

    # Some fields only, some from other records: arms, defaults and views all come into play.
    sources = {name: rng.choice([0, 0, 0, 1]) for name in layout["fields"] if rng.random() < 0.7}
    shifted = [records, records[1:] + records[:1]]
    columns = {}
    for name, source in sources.items():
        columns |= loose.unpack_columns(b"".join(shifted[source]), fields=[name])
    dicts = [
        {
            name: loose.unpack_dict(shifted[source][row]).get(name)
            for name, source in sources.items()
        }
        for row in range(len(records))
    ]
    if columns:
        assert outcome(lambda: bytes(codec.pack_columns(columns))) == one_at_a_time(
            single.pack, dicts
        )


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
                assert outcome(lambda: bytes(codec.pack_columns({"x": column}))) == wanted  # noqa: B023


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
