import numpy as np
import pytest
from support.streams import PLAIN, POINT, SEALED, plain, sealed, stream_of

import bitlayout as bl


def test_selectors_count_length_and_checksum_are_filled_in(engine):
    stream = stream_of(SEALED, engine)
    assert stream.pack("point", {"x": 1, "y": 2}) == sealed(1, 1, 2)
    assert stream.pack("path", items=iter([{"x": 1}, {"y": 4}])) == sealed(2, 2, 1, 0, 0, 4)
    assert stream.pack("note", rest=bytearray(b"hi"), header={"size": None}) == sealed(3, *b"hi")
    assert stream.pack(None, header={"id": 9}, rest=b"\1") == sealed(9, 1)


def test_they_are_written_over_those_of_a_record(engine):
    stream = stream_of(SEALED, engine)
    point, path = stream.frames(sealed(1, 1, 2) + sealed(2, 2, 1, 2, 3, 4))
    parts = {"header": point.header, "items": path.items[1:], "footer": point.footer}
    assert stream.pack("path", path.body, **parts) == sealed(2, 1, 3, 4)


def test_a_nested_selector_is_filled_in_beside_its_neighbours():
    body = {"fields": {"at": {"type": POINT}, "z": {"width": 8}}}
    stream = stream_of(PLAIN, packets={"p": {"when": {"at.y": 9}, "body": body}})
    record = bl.Codec(POINT).unpack(b"\5\6")
    for values in ({"at": {"x": 5}}, {"at": record}, bl.Codec(body).unpack(b"\5\6\0")):
        assert stream.pack("p", values) == plain(0, 5, 9, 0)


def test_an_item_of_one_field_may_be_its_value():
    stream = stream_of(PLAIN, packets={"p": {"items": {"fields": {"v": {"width": 8}}}}})
    assert stream.pack("p", items=[1, {"v": 2}]) == plain(0, 1, 2)


def test_a_headers_own_checksum_covers_what_is_filled_in():
    header = {"fields": {"size": {"width": 8}, "check": {"width": 8, "checksum": "inverted_sum"}}}
    stream = stream_of({"header": header, "length": {"field": "size"}})
    assert stream.pack(None, rest=b"abc") == bytes([5, 250, *b"abc"])


def test_a_bad_frame_can_be_forged_only_without_checks():
    parts = {"header": {"size": 9}, "footer": {"crc": 1}}
    assert stream_of(SEALED, check="none").pack("note", **parts) == bytes([0xAA, 3, 9, 1, 0, 0, 0])
    assert stream_of(SEALED, check="none").pack("point", {"x": 255}) == sealed(1, 255, 0)


MORE = {
    "some": {"when": {"id": [4, 5]}},
    "hidden": {"when": {"id": 1}, "body": POINT},
    "fixed": {"when": {"id": 6}, "length": 9, "rest": True},
    "run": {"when": {"id": 7}, "items": POINT, "rest": True},
}


@pytest.mark.parametrize(
    ("packet", "values", "parts", "message"),
    [
        ("pont", None, {}, "no packet 'pont'; did you mean 'point'?"),
        ("point", {"x": 201}, {}, "x: is 201, but must be at most 200"),
        ("point", None, {"header": {"id": 2}}, "header: id: is given as 2, but must be 1 in this frame; leave it out"),
        ("note", None, {"footer": {"crc": 1}}, "footer: crc: is given as 1"),
        ("path", {"n": 3}, {}, "n: is given as 3, but must be 0"),
        ("path", None, {"items": [{}, {"z": 1}]}, "item 1: path_item has no field 'z'"),
        ("path", None, {"items": {"x": 1}}, "items must be a list"),
        ("point", None, {"items": [{}]}, "point has no items"),
        ("point", None, {"rest": b"a"}, "point has no rest"),
        ("note", {"x": 1}, {}, "note has no body"),
        ("note", np.zeros(2), {}, "note has no body"),
        ("note", None, {"rest": "text"}, "rest: needs bytes"),
        ("note", None, {"rest": bytes(256)}, "header: size: 256 is out of range"),
        ("some", None, {}, "header.id: is 0, but must be 4 or 5 in some"),
        ("hidden", None, {}, "hidden would be read as point"),
        (None, None, {"header": {"id": 3}}, "would be read as note"),
        ("fixed", None, {"rest": b"a"}, "fixed must be 9 bytes long, but its parts make 8"),
        ("run", None, {"rest": b"ab"}, "the rest would be read as more items"),
    ],
)  # fmt: skip
def test_what_can_not_be_packed(packet, values, parts, message):
    stream = stream_of(SEALED, packets=SEALED["packets"] | MORE)
    with pytest.raises(bl.LayoutError) as caught:
        stream.pack(packet, values, **parts)
    assert message in str(caught.value)


@pytest.mark.parametrize("number", [254, 255])
@pytest.mark.parametrize(("keys", "reset"), [({}, None), ({"default": 3}, None), ({}, 1)])
def test_a_selector_that_is_a_missing_number_is_filled_in(number, keys, reset):
    fields = {"k": {"width": 8, "missing": [254, 255], **keys}, "x": {"width": 8}}
    body = {"fields": fields} | ({"reset": reset} if reset else {})
    stream = stream_of(PLAIN, packets={"p": {"when": {"k": number}, "body": body}})
    for values in ({"x": 7}, {"k": None, "x": 7}, bl.Codec(body).unpack(b"\1\7")):
        assert stream.pack("p", values) == plain(0, number, 7)
    with pytest.raises(bl.EncodeError, match="k: is given as 1"):
        stream.pack("p", {"k": 1})
