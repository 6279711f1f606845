"""How `encoding`, `polynomial`, `missing`, `checksum`, `display` and sets compile, or are refused."""

import pytest
from support import problems

import bitlayout as bl

TAG = {"tag": {"width": 8, "enum": {"LOW": 1, "HIGH": 200}}}


def summed(**keys):
    return {"checksum": {"algorithm": "sum", **keys}}


@pytest.mark.parametrize(
    ("keys", "key", "words"),
    [
        ({"encoding": "grey"}, "encoding", "must be 'bcd', 'gray'"),
        ({"encoding": "bcd", "type": "int"}, "encoding", "has no sign"),
        ({"encoding": "gray", "type": "bool"}, "encoding", "is for uint and int, not for bool"),
        ({"encoding": "space_padded"}, "encoding", "is for text, not for uint"),
        ({"encoding": "sign_magnitude", "width": 1}, "encoding", "needs a bit beside the sign"),
        ({"encoding": "bcd", "enum": {"A": 100}}, "enum", "use 0 to 99"),
        ({"encoding": "ones_complement", "default": -128}, "default", "-127 to 127"),
        ({"polynomial": [0, 1], "scale": 2}, "polynomial", "takes the place of scale and offset"),
        ({"polynomial": [0, 1], "offset": 0}, "polynomial", "takes the place of scale and offset"),
        ({"polynomial": [0, 1], "enum": {"A": 1}}, "polynomial", "with no enum"),
        ({"polynomial": [0, 1], "type": "float8_e5m2"}, "polynomial", "only for uint and int"),
        ({"polynomial": []}, "polynomial", "1 to 17 coefficients"),
        ({"polynomial": [1] * 18}, "polynomial", "1 to 17 coefficients"),
        ({"polynomial": [1, 0, 0]}, "polynomial", "is a constant"),
        ({"polynomial": [1, float("nan")]}, "polynomial", "finite"),
        ({"polynomial": [0, 1e307]}, "polynomial", "past the largest float"),
        ({"polynomial": [0, 1], "width": 65}, "polynomial", "at most 64 bits"),
        ({"polynomial": [0, -3, 1], "default": 0}, "default", "both rises and falls"),
        ({"missing": 256}, "missing", "can't be stored: 256 is out of range"),
        ({"missing": {"min": 250, "max": 300}}, "missing", "can't be stored: 300"),
        ({"missing": 255, "type": "int"}, "missing", "allowed: -128 to 127"),
        ({"missing": 0xFF, "encoding": "bcd"}, "missing", "allowed: 0 to 99"),
        ({"missing": 127.5, "scale": 0.5}, "missing", "before any scale"),
        ({"missing": {"not": {"min": 0}}}, "missing", "holds no number"),
        ({"missing": []}, "missing", "is empty"),
        ({"missing": {"least": 1}}, "missing", "is no set"),
        ({"missing": 1, "type": "bytes"}, "missing", "only for numbers and bools"),
        ({"checksum": "CRC-8/NRSC5"}, "checksum", "did you mean 'CRC-8/NRSC-5'?"),
        ({"checksum": "CRC-16/MODBUS"}, "checksum", "has 16 bits, but the field has 8"),
        ({"checksum": "CRC-82/DARC", "width": 82}, "checksum", "at most 64 bits"),
        ({"checksum": {"algorithm": {"width": 8, "poly": 0x107}}}, "checksum", "without its top bit"),
        ({"checksum": {"start": 1}}, "checksum", "'algorithm' is missing"),
        (summed(start=3), "checksum", "start 3 is outside the record of 2 bytes"),
        (summed(stop=-3), "checksum", "stop -3 is outside the record of 2 bytes"),
        (summed(start=1), "checksum", "covers no byte but its own"),
        (summed(start=1, stop=0, prefix="01"), "checksum", "after its stop"),
        (summed(prefix=2), "checksum.prefix", "is not hex bytes"),
        (summed(suffix="0g"), "checksum.suffix", "is not hex bytes"),
        (summed() | {"type": "int"}, "checksum", "only for a uint"),
        (summed() | {"const": 1}, "const", "can't go with a checksum"),
        (summed() | {"count": 2}, "count", "can't go with a checksum"),
        ({"display": "ipv4"}, "display", "uint or bytes of 32 bits"),
        ({"display": "mac", "width": 48, "scale": 2}, "display", "a plain uint"),
        ({"display": "hex", "scale": 0.5}, "display", "not for a float"),
        ({"display": "binary", "type": "text"}, "display", "not for text"),
        ({"when": {"tag": {"min": 9, "max": 3}}}, "when", "no value lies between"),
        ({"when": {"tag": {"max": 256}}}, "when", "allowed: 0 to 255"),
        ({"when": {"tag": {"not": {"min": 0}}}}, "when", "holds no value of 'tag'"),
        ({"when": {"tag.kind": 1}}, "when", "'tag' is not a single nested layout"),
    ],
)  # fmt: skip
def test_a_key_is_refused(keys, key, words):
    (problem,) = problems({"fields": {**TAG, "x": {"width": 8, **keys}}})
    assert (problem.path, words in problem.message) == (f"fields.x.{key}", True), problem


def test_checksums_may_not_cover_each_other_unless_their_arms_exclude_that():
    fields = {**TAG, "a": {"width": 8, **summed()}, "b": {"width": 8, **summed()}}
    (problem,) = problems({"fields": fields})
    assert "checksums cover each other (a -> b -> a)" in problem.message
    fields["a"]["when"], fields["b"]["when"] = {"tag": "LOW"}, {"tag": "HIGH"}
    codec = bl.Codec({"fields": fields})
    assert (codec.pack(tag=1), codec.pack(tag=200)) == (bytes([1, 1, 0]), bytes([200, 0, 200]))


def test_a_checksum_can_not_select():
    fields = {**TAG, "sum": {"width": 8, **summed()}, "x": {"width": 8, "when": {"sum": 1}}}
    assert "since it is a checksum" in problems({"fields": fields})[0].message


@pytest.mark.parametrize(
    ("selector", "members", "raws"),
    [
        (TAG["tag"], {"min": "LOW", "max": 3}, [1, 2, 3]),
        (TAG["tag"], [0, {"min": 254}], [0, 254, 255]),
        (TAG["tag"], {"not": [{"max": 252}, 254]}, [253, 255]),
        (TAG["tag"], {"not": {"not": "HIGH"}}, [200]),
        (TAG["tag"], range(4, 7), [4, 5, 6]),
        ({"width": 8, "type": "int"}, {"min": -2, "max": 1}, [0, 1, 254, 255]),
        ({"width": 8, "scale": -4, "offset": 10}, {"min": 1}, [0, 1, 2]),
        ({"width": 8, "encoding": "gray"}, {"min": 2, "max": 4}, [2, 3, 6]),
        ({"width": 8, "encoding": "sign_magnitude"}, 0, [0, 128]),
        ({"width": 8, "type": "bool"}, {"not": True}, [0]),
    ],
)
def test_a_set_is_in_the_selectors_own_values(selector, members, raws, engine):
    fields = {"tag": selector, "x": {"width": 8, "when": {"tag": members}}}
    codec = bl.Codec({"fields": fields}, engine=engine)
    assert [raw for raw in range(256) if "x" in codec.unpack_dict(bytes([raw, 0]))] == raws


def test_arms_overlap_exactly_where_their_sets_meet():
    def arms(second):
        first = {"at": "71:64", "when": {"tag": {"max": 2**60}}}
        return {"fields": {"tag": {"width": 64}, "a": first, "b": first | {"when": {"tag": second}}}}  # fmt: skip

    assert bl.Codec(arms({"min": 2**60 + 1})).unpack_dict(b"\xff" * 9).keys() == {"tag", "b"}
    assert "overlaps 'a'" in problems(arms({"not": {"min": 0, "max": 2**60 - 1}}))[0].message


@pytest.mark.parametrize(
    ("field", "layout", "new"),
    [
        ({}, {}, 250),
        ({"default": 3}, {}, 3),
        ({"const": 4}, {}, 4),
        ({}, {"reset": 0}, 0),
    ],
)
def test_a_new_record_holds_the_least_missing_number_unless_told_otherwise(field, layout, new):
    fields = {"x": {"width": 8, "missing": [255, {"min": 250, "max": 251}], **field}}
    assert bl.Codec({"fields": fields, **layout}).pack() == bytes([new])


def test_a_missing_number_gives_way_to_another_views_default():
    fields = {"x": {"width": 8, "missing": 255}, "low": {"width": 4, "default": 2}}
    assert bl.Codec({"union": True, "fields": fields}).pack() == b"\2"


def test_bounds_on_a_polynomial_that_turns_admit_both_sides(engine):
    field = {"width": 4, "polynomial": [36, -12, 1], "min": 4, "max": 9}
    codec = bl.Codec({"fields": {"x": field}}, engine=engine)
    passing = [raw for raw in range(16) if not codec.violations(codec.overlay(bytes([raw])))]
    assert passing == [raw for raw in range(16) if 4 <= (raw - 6) ** 2 <= 9]


def test_a_range_that_spans_many_arms_overlaps_only_those_in_it():
    arms = {f"x{n}": {"at": "15:8", "when": {"tag": n}} for n in range(100)}
    for order in (1, -1):

        def with_range(least, order=order):
            wide = {"at": "15:8", "when": {"tag": {"min": least}}}
            others = {f"y{n}": {"at": 16, "when": {"tag": n}} for n in range(100, 256)}
            return {"fields": {**TAG, **dict([*arms.items(), ("wide", wide)][::order]), **others}}

        assert bl.Codec(with_range(100)).unpack(b"\xff\7\0").wide == 7
        (problem,) = problems(with_range(99))
        assert "'x99'" in problem.message


def test_too_many_checksums():
    fields = {f"sum{n}": {"width": 8, **summed(stop=1)} for n in range(1025)}
    (problem,) = problems({"fields": {**TAG, **fields}})
    assert "more than 1,024 checksums" in problem.message
