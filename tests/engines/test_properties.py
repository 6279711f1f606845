"""Both engines against plain arithmetic, and against each other."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ENGINES, draws, model, model_rules, needs_native
from support.model import comparable
from support.random_layouts import ORDERS, random_layout, randoms

import bitlayout as bl


def as_dict(record, layout):
    def plain(value, field):
        if isinstance(value, tuple):
            return tuple(plain(item, field) for item in value)
        return as_dict(value, field["type"]) if isinstance(value, bl.Record) else value

    present = model.present_fields(layout, bytes(record))
    assert all(record[name] is None for name in layout["fields"].keys() - present)
    return {name: plain(getattr(record, name), field) for name, field in present.items()}


@settings(max_examples=draws(400))
@given(
    st.integers(1, 200), st.integers(0, 135), st.integers(0, 17), st.sampled_from(ORDERS),
    st.booleans(), st.data(),
)  # fmt: skip
def test_one_integer_anywhere(width, at, after, orders, signed, data):
    total, (byte_order, bit_order) = at + width + after, orders
    size = (total + 7) // 8
    shift = at if bit_order == "lsb0" else 8 * size - at - width
    least = -(2 ** (width - 1)) if signed else 0
    value = data.draw(st.integers(least, least + 2**width - 1))
    around = data.draw(st.integers(0, 256**size - 1))
    bits = value % 2**width << shift
    filled = (around & ~((2**width - 1) << shift) | bits).to_bytes(size, byte_order)
    field = {"at": at, "width": width, "type": "int" if signed else "uint"}
    layout = {
        "width": total,
        "byte_order": byte_order,
        "bit_order": bit_order,
        "fields": {"x": field},
    }
    for engine in ENGINES:
        codec = bl.Codec(layout, engine=engine)
        assert codec.pack(x=value) == bits.to_bytes(size, byte_order)
        assert codec.unpack_tuple(filled) == (value,)
        record = codec.unpack(around.to_bytes(size, byte_order))
        record.x = value
        assert (bytes(record), record.x) == (filled, value)
        for outside in (least - 1, least + 2**width):
            assert outcome(codec.pack_tuple, [outside])[0] is bl.EncodeError


@settings(max_examples=draws(250))
@given(randoms)
def test_every_feature_reads_and_writes_as_the_model_does(rng):
    layout = random_layout(rng)
    data, other = (rng.randbytes(model.size_of(layout)) for _ in range(2))
    expected = comparable(model.decode(layout, data))
    for engine in ENGINES:
        codec = bl.Codec(layout, engine=engine)
        values, record = codec.unpack_dict(data), codec.unpack(data)
        assert comparable(values) == expected
        assert comparable(as_dict(record, layout)) == expected
        assert comparable(model.decode(layout, codec.pack(values))) == expected
        assert codec.pack_tuple(codec.unpack_tuple(data)) == codec.pack(values)
        assert codec.pack(record, **values) == data
        edited = codec.unpack(other)
        for name in values:
            edited[name] = record[name]
        assert comparable(model.decode(layout, bytes(edited))) == expected


@settings(max_examples=draws(150))
@given(randoms)
def test_an_assignment_changes_only_its_own_bits(rng):
    layout = random_layout(rng)
    where = model.addresses(layout)
    data, other = (rng.randbytes(len(where)) for _ in range(2))
    name = rng.choice([name for name, field in layout["fields"].items() if "when" not in field])
    field, expected = layout["fields"][name], bytearray(data)
    for element in range(field.get("count", 1)):
        for weight in model.weights(layout, field, element):
            at, bit = where[weight // 8], 1 << weight % 8
            expected[at] = expected[at] & ~bit | other[at] & bit
    for engine in ENGINES:
        codec, buffer = bl.Codec(layout, engine=engine), bytearray(b"<" + data + b">")
        codec.overlay(buffer, 1)[name] = codec.unpack(other)[name]
        assert buffer == b"<" + expected + b">"


def outcome(call, *args, **keywords):
    try:
        result = call(*args, **keywords)
    except bl.LayoutError as error:
        return type(error), str(error), error.field
    return None, bytes(result) if isinstance(result, bl.Record) else comparable(result)


ODD_VALUES = [
    None, -1, 0, 1, 2, 3, 255, 2**63, 2**64, -(2**63), 0.5, -0.0, 1e30, 1e-9, float("nan"),
    float("inf"), True, "ON", "x", b"x", (), [1, 2], {}, np.uint8(1), np.bool_(True), np.float32(2),
]  # fmt: skip


@needs_native
@settings(max_examples=draws(250))
@given(randoms, st.sampled_from(["declared", "strict", "none"]))
def test_engines_agree_bit_for_bit_and_message_for_message(rng, check):
    layout = random_layout(rng, constraints=True, lossy=rng.random() < 0.5)
    codecs = [bl.Codec(layout, check=check, engine=engine) for engine in ENGINES]
    loose = bl.Codec(layout, check="none")

    def some_values():
        values = loose.unpack_dict(model_rules.nearly_valid_record(rng, layout))
        values = {name: value for name, value in values.items() if rng.random() < 0.6}
        if rng.random() < 0.4:
            values[rng.choice(list(layout["fields"]))] = rng.choice(ODD_VALUES)
        return values

    def assigned(codec, data, values):
        record = codec.overlay(bytearray(data))
        return [outcome(record.__setitem__, *item) for item in values.items()], bytes(record)

    for data in (rng.randbytes(loose.size), loose.pack(), model_rules.valid_record(rng, layout)):
        first, second = some_values(), some_values()
        results = [
            (
                outcome(codec.unpack, data),
                outcome(codec.unpack_tuple, data),
                outcome(codec.unpack_dict, data),
                outcome(codec.pack, first),
                outcome(codec.pack, first, **second),
                outcome(codec.pack, codec.overlay(data), **second),
                outcome(codec.pack_tuple, [first.get(name) for name in layout["fields"]]),
                assigned(codec, data, first),
            )
            for codec in codecs
        ]
        assert results[0] == results[1]
