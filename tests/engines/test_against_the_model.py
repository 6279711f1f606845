"""Every key of the schema, on both engines, against the bit-by-bit model."""

import math
import random
from fractions import Fraction
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ENGINES, draws, model, model_rules
from support.model import comparable
from support.random_layouts import random_layout, randoms
from support.random_sequences import RandomSequence

import bitlayout as bl
from bitlayout.checksums import Kind
from bitlayout.schema import layouts as schema_layouts
from bitlayout.schema.checksums import ChecksumSchema, CrcSchema

checks = st.sampled_from(["declared", "strict"])
# Any bytes are text in these. test_charsets.py has the others.
BYTE_CHARSETS = ("latin-1", "cp437", "cp037")


def any_layout(rng, **options):
    layout = random_layout(rng, constraints=True, lossy=rng.random() < 0.5, **options)
    for field in (field for one in with_nested(layout) for field in one["fields"].values()):
        if field.get("type") == "text" and rng.random() < 0.4:
            field["charset"] = rng.choice(BYTE_CHARSETS)
    return layout


def with_nested(layout):
    yield layout
    for field in layout["fields"].values():
        if isinstance(field.get("type"), dict):
            yield from with_nested(field["type"])


@pytest.fixture(scope="module")
def drawn():
    return [one for seed in range(500) for one in with_nested(any_layout(random.Random(seed)))]


@pytest.fixture(scope="module")
def drawn_fields(drawn):
    return [field for layout in drawn for field in layout["fields"].values()]


def test_every_key_of_the_schema_is_drawn(drawn, drawn_fields):
    checksums = [f["checksum"] for f in drawn_fields if isinstance(f.get("checksum"), dict)]
    crcs = [keys["algorithm"] for keys in checksums if isinstance(keys["algorithm"], dict)]
    sequences = [one for seed in range(60) for one in RandomSequence(random.Random(seed)).layouts.values()]  # fmt: skip
    for schema, mappings in (
        (bl.LayoutSchema, drawn + sequences),
        (bl.FieldSchema, drawn_fields + [f for one in sequences for f in one["fields"].values()]),
        (ChecksumSchema, checksums),
        (CrcSchema, crcs),
    ):
        assert {key for mapping in mappings for key in mapping} == set(schema.model_fields)
    assert set(get_args(Kind)) - {keys["algorithm"] for keys in checksums if isinstance(keys["algorithm"], str)} == {"crc"}  # fmt: skip


def test_every_choice_of_a_key_is_drawn(drawn_fields):
    encodings = get_args(schema_layouts.IntegerEncoding) + get_args(schema_layouts.TextEncoding)
    for key, choices in {
        "type": schema_layouts.BUILT_IN_TYPES,
        "encoding": encodings,
        "display": get_args(schema_layouts.Display),
        "rounding": get_args(bl.numeric.floats.Rounding),
    }.items():
        assert {f[key] for f in drawn_fields if isinstance(f.get(key), str)} == set(choices)


def passes(call, *arguments):
    try:
        call(*arguments)
    except (bl.DecodeError, bl.EncodeError):
        return False
    return True


@settings(max_examples=draws(250))
@given(randoms, checks)
def test_a_record_passes_exactly_when_the_model_says_so(rng, check):
    layout = any_layout(rng)
    records = [model_rules.nearly_valid_record(rng, layout, check) for _ in range(4)]
    verdicts = [not model_rules.broken_rules(layout, data, check) for data in records]
    for engine in ENGINES:
        codec = bl.Codec(layout, check=check, engine=engine)
        loose = bl.Codec(layout, check="none", engine=engine)
        for data, verdict in zip(records, verdicts, strict=True):
            assert comparable(loose.unpack_dict(data)) == comparable(model.decode(layout, data))
            for one in (codec, codec.raw):
                assert passes(one.unpack, data) == passes(one.unpack_tuple, data) == verdict
                assert passes(one.pack, one.overlay(data)) == verdict


@settings(max_examples=draws(150))
@given(randoms)
def test_a_new_record_has_the_models_bits(rng):
    layout = any_layout(rng)
    expected = model_rules.sealed(layout, model_rules.new_record(layout))
    for engine in ENGINES:
        assert bl.Codec(layout, check="none", engine=engine).pack() == expected


def declared_bits(layout, data):
    declared, _ = model_rules.declared_and_reset(layout, data)
    return bytes(byte & own for byte, own in zip(data, declared, strict=True))


def without_checksums(layout, values):
    def inner(value, kind):
        if isinstance(value, tuple):
            return [inner(item, kind) for item in value]
        return without_checksums(kind, value) if isinstance(kind, dict) else value

    fields = layout["fields"]
    return {n: inner(v, fields[n].get("type")) for n, v in values.items() if "checksum" not in fields[n]}  # fmt: skip


@settings(max_examples=draws(200))
@given(randoms)
def test_values_are_written_back_and_checksums_computed(rng):
    layout = random_layout(rng, constraints=True, views=False)
    data = model_rules.valid_record(rng, layout, "strict")
    for engine in ENGINES:
        codec = bl.Codec(layout, engine=engine)
        for one in (codec, codec.raw):
            values = one.unpack_dict(data)
            assert one.pack(one.unpack(data), **values) == data
            packed = one.pack(without_checksums(layout, values))
            assert not model_rules.broken_rules(layout, packed)
            assert comparable(without_checksums(layout, one.unpack_dict(packed))) == comparable(
                without_checksums(layout, values)
            )


@settings(max_examples=draws(200))
@given(randoms)
def test_what_was_read_can_be_written_though_other_bits_read_alike(rng):
    layout = random_layout(rng, lossy=True)
    data = rng.randbytes(model.size_of(layout))
    for engine in ENGINES:
        codec = bl.Codec(layout, engine=engine)
        packed = codec.raw.pack(codec.raw.unpack_dict(data))
        assert declared_bits(layout, packed) == declared_bits(layout, data)
        if "[0.0, -3.0, 1.0]" not in repr(layout):
            values = codec.unpack_dict(data)
            assert comparable(codec.unpack_dict(codec.pack(values))).keys() == values.keys()


@settings(max_examples=draws(250))
@given(randoms)
def test_an_assignment_at_any_depth_brings_checksums_up_to_date(rng):
    layout = random_layout(rng, constraints=True, views=False)
    data = model_rules.valid_record(rng, layout)
    way, inner, inner_data, bits = [], layout, data, list(range(8 * len(data)))
    while True:
        name, field = rng.choice(list(model.present_fields(inner, inner_data).items()))
        element = rng.randrange(field.get("count", 1))
        if not isinstance(field.get("type"), dict):
            break
        places = model.places(inner, field, element)
        way += [name, element] if "count" in field else [name]
        inner, inner_data = field["type"], model.read_bytes(inner_data, places)
        bits = [None if place is None else bits[place] for place in places]
    if "checksum" in field or "tag" in repr([*way, name]):
        return
    other = model_rules.valid_record(rng, inner)
    if not model.is_present(inner, field, other):
        return
    expected = bytearray(data)
    for places in model.elements(inner, field):
        model.write(expected, [bits[place] for place in places], model.read(other, places))
    for engine in ENGINES:
        for check in ("declared", "none"):
            buffer = bytearray(data)
            record = bl.Codec(layout, check=check, engine=engine).overlay(buffer)
            for step in way:
                record = record[step]
            record[name] = bl.Codec(inner, check="none").unpack(other)[name]
            assert buffer == (expected if check == "none" else model_rules.sealed(layout, expected))


@settings(max_examples=draws(150))
@given(randoms)
def test_write_value_makes_each_access_idle(rng):
    layout = any_layout(rng)
    data = model_rules.valid_record(rng, layout)
    expected = model_rules.idle_write(layout, data)
    if "'raw'" not in repr(layout):  # A view may have changed an arm.
        expected = model_rules.sealed(layout, expected)
    elif "'checksum'" in repr(layout):
        return
    for engine in ENGINES:
        codec = bl.Codec(layout, engine=engine)
        assert codec.write_value(codec.unpack(data)) == int(codec.overlay(expected))


def test_a_float_between_two_is_rounded_as_its_field_says(drawn_fields, engine):
    rng, keys = random.Random(0), ("type", "scale", "offset", "polynomial", "rounding", "overflow")
    fields = [{key: field[key] for key in keys if key in field} for field in drawn_fields]
    reals = [f for f in fields if str(f.get("type")) in model.FLOAT_WIDTHS or "polynomial" in f or isinstance(f.get("scale"), float)]  # fmt: skip
    for field in [field for field in reals if field.get("polynomial") != [0.0, -3.0, 1.0]][:300]:
        width = model.FLOAT_WIDTHS.get(field["type"], 10)
        codec = bl.Codec({"fields": {"x": {**field, "width": width}}}, engine=engine)
        for share in (Fraction(1, 4), Fraction(3, 4)):
            if case := model_rules.rounded(field, width, rng.getrandbits(width), share):
                value = case[0] if width == 64 else float(case[0])
                assert int(codec.unpack(codec.pack(x=value))) == case[1], field
        values = [model.value_of(field, raw, width) for raw in range(2**width if width < 16 else 0)]
        if most := max(filter(math.isfinite, values), default=0):
            too_much = 4 * abs(most) + 10
            if field.get("overflow") == "saturate":
                assert codec.unpack(codec.pack(x=too_much)).x == most
            else:
                assert not passes(codec.pack, {"x": too_much})
