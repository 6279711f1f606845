"""Frames with sequential parts, expressions for lengths, and classes."""

import pickle
import random
import struct
from typing import Annotated

import pytest
from support import ENGINES, draws
from support.random_sequences import RandomSequence
from support.streams import POINT, SYNC, chunked, damaged, events, plain, stream_of
from support.varying_streams import (
    BYTE,
    ENDLESS,
    ENDLESS_FRAMES,
    NAME,
    NAMED_FRAMES,
    NAMES,
    TAGGED,
    TWO_VERSIONS,
    VERSIONED_FRAMES,
    sequence,
    with_crc,
)

import bitlayout as bl


def repacked(stream, frame, body=None):
    parts = {"header": frame.header, "items": frame.items, "rest": frame.rest}
    return stream.pack(frame.name, body or frame.body, footer=frame.footer, **parts)


def test_packing_errors_use_the_names_that_the_user_knows():
    body = sequence(n=BYTE, name=NAME)
    packet = {"body": body, "items": {"fields": {"x": BYTE, "y": BYTE}}, "count": "n"}
    stream = stream_of({"header": {"fields": {"size": BYTE}}, "length": "size + 1", "packets": {"p": packet}})  # fmt: skip
    for values, parts, words in [
        ({"n": 3}, {}, "its count, n, is 3"),
        ({"nam": "a"}, {}, "^the body has no field 'nam'"),
        ({}, {"items": [{"z": 1}]}, "^item 0: the item has no field 'z'"),
        ({}, {"header": {"size": 9}}, r"requires \(header.size \+ 1\) =="),
    ]:
        with pytest.raises(bl.EncodeError, match=words):
            stream.pack("p", values, **parts)


def test_sequential_bodies_and_items(engine):
    stream = stream_of(NAMES, engine)
    frames = user, names, blob, rows = list(stream.frames(b"".join(NAMED_FRAMES)))
    assert (user.body.name, user.body.age, user.items, user.rest) == ("Al", 30, (), b"")
    assert ([item.name for item in names.items], names.rest) == (["a", ""], b"xy")
    assert (blob.body.data, blob.body.end) == (b"abc", 9)
    assert [(item.cells, item.of) for item in rows.items] == [((1, 2), 4), ((3, 4), 5)]
    assert [repacked(stream, frame) for frame in frames] == NAMED_FRAMES
    assert pickle.loads(pickle.dumps(blob)).body.data == b"abc"
    assert list(pickle.loads(pickle.dumps(stream)).frames(b"".join(NAMED_FRAMES))) == frames


def test_pack_solves_every_length(engine):
    stream = stream_of(NAMES, engine)
    assert [
        stream.pack("user", {"name": "Al", "age": 30}),
        stream.pack("list", {"title": "t"}, items=["a", {"name": ""}], rest=b"xy"),
        stream.pack("blob", {"data": b"abc", "end": 9}),
        stream.pack("rows", items=[{"cells": [1, 2]}, {"cells": [3, 4]}]),
    ] == NAMED_FRAMES
    user, names, blob, _ = stream.frames(b"".join(NAMED_FRAMES))
    user.body.name = "Bea"
    assert repacked(stream, user) == plain(1, 3, *b"Bea", 30)
    assert stream.pack("list", names.body, header=user.header) == plain(2, 1, *b"t", 0)
    assert repacked(stream, blob, {"data": b"", "end": 1}) == plain(3, 1)
    for parts, words in (({"header": {"size": 9}}, "length"), ({"header": {"id": 2}}, "header.id: is 2"), ({"rest": b"a"}, "no rest"), ({"footer": {"a": 1}}, "no footer")):  # fmt: skip
        with pytest.raises(bl.EncodeError, match=words):
            stream.pack("user", {"name": "Al"}, **parts)
    with pytest.raises(bl.EncodeError, match=r"^age: is 151"):
        stream.pack("user", {"age": 151})


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (plain(1, 0, 151), "user: age: is 151, but must be at most 150"),
        (plain(1, 0, 1, 2), "user with a length of 6 bytes has 1 byte left over"),
        (plain(1, 3, 1), "user: name: needs 3 bytes, but 1 is left"),
        (plain(2, 0, 2, 0, 5), "list: item 1: name: needs 5 bytes, but 0 are left"),
    ],
)
def test_no_part_reaches_past_its_frame(frame, reason, engine):
    found = events(stream_of(NAMES, engine), frame + NAMED_FRAMES[0] * 2)
    assert (found[0][0], found[1]) == (("bad", 0, len(frame)), [reason])


def test_with_no_length_the_parts_say_where_a_frame_ends(engine):
    stream = stream_of(ENDLESS, engine)
    decoder = stream.decoder()
    for frame in ENDLESS_FRAMES:
        fed = [decoder.feed(bytes([byte])) for byte in frame]
        assert ([bytes(one) for one in fed.pop()], any(fed)) == ([frame], False)
        assert repacked(stream, next(stream.frames(frame))) == frame
    assert "matches no packet" in events(stream, b"\xaa\x09")[1][0]
    assert "cut short: line" in events(stream, b"\xaa\1hi")[1][0]
    for start in (b"\xaa\4\xff\xff\xff\xff", b"\xaa\1" + b"x" * (1 << 20)):
        with pytest.raises(bl.DecodeError, match="past the limit"):
            stream.decoder().feed(start)


def test_a_length_is_an_expression_of_the_header_or_the_body(engine):
    header = {"fields": {"words": {"width": 4}, "is_long": {"type": "bool"}, "id": {"width": 3}}}
    own = {"when": {"id": 1}, "body": sequence(name=NAME, more=BYTE), "rest": True, "length": "len(name) + more + 3"}  # fmt: skip
    keys = {
        "header": header,
        "length": "words * (4 if is_long else 2) + 1",
        "packets": {"own": own},
    }
    stream, frames = stream_of(keys, engine), [b"\x01ab", b"\x11abcd", b"\x20\1n\2ab"]
    assert [frame.rest for frame in stream.frames(b"".join(frames))] == [b"ab", b"abcd", b"ab"]
    assert stream.pack(None, rest=b"abcd") == b"\x02abcd"
    assert stream.pack(None, rest=b"abcd", header={"is_long": True}) == frames[1]
    assert stream.pack("own", {"name": "n"}, rest=b"ab") == frames[2]
    with pytest.raises(bl.EncodeError):
        stream.pack(None, rest=b"abc")


def test_a_selector_may_lie_past_what_varies_and_be_text(engine):
    tail = {"when": {"kind": 1}, "body": sequence(name=NAME, kind=BYTE, wide={"width": 32})}
    hello = {"when": {"body.name": "hi"}, "body": sequence(name=NAME), "rest": True}
    stream = stream_of(TAGGED, engine, packets={"tail": tail, "hello": hello})
    frames = plain(0, 0, 1, 7, 0, 0, 0), plain(0, 2, *b"hi", 2), plain(0, 0, 2), plain(0, 9)
    assert [f.name for f in stream.frames(b"".join(frames))] == ["tail", "hello", None, None]
    assert (stream.pack("tail", {"wide": 7}), stream.pack("hello", rest=b"\2")) == frames[:2]
    assert events(stream, plain(0, 0, 1))[1][0].startswith("tail")


def test_a_sequential_header_and_footer(engine):
    stream = stream_of(TWO_VERSIONS, engine)
    frames = list(stream.frames(b"".join(VERSIONED_FRAMES)))
    assert [(f.name, f.header.msgid, f.body and f.body.b, f.footer.signature) for f in frames] == [
        ("m", 7, 0, None), ("m", 7, 0, None), ("m", 7, 6, b"sign"), ("m", 7, 0, None), (None, 9, None, None),
    ]  # fmt: skip
    assert [repacked(stream, frame) for frame in frames] == VERSIONED_FRAMES
    assert [
        stream.pack("m", {"a": 5}),
        stream.pack("m", {"a": 5}, header={"magic": 0xFE}),
        stream.pack("m", {"a": 5, "b": 6}, footer={"signature": b"sign"}),
        stream.pack("m", {"a": 5}, header={"len": 3}),
    ] == VERSIONED_FRAMES[:4]
    assert repacked(stream, frames[0], {"b": 256}) == with_crc(0xFD, 3, 0, 7, 0, 0, 0, 0, 1)
    with pytest.raises(bl.EncodeError, match="footer: crc: is given as 1"):
        stream.pack("m", footer={"crc": 1})


def test_their_columns(engine):
    tables = stream_of(NAMES, engine).split(b"".join(NAMED_FRAMES * 2))
    shared = ["header.sync", "header.id", "header.size", "frame.offset", "frame.size"]
    assert tables["user"].column_names == ["name", "age", *shared]
    rows = {name: table.drop_columns(shared).to_pylist()[1] for name, table in tables.items()}
    assert rows == {
        "user": {"name": "Al", "age": 30},
        "list": {"title": "t", "n": 2, "frame.items": ["a", ""], "frame.rest": b"xy"},
        "blob": {"data": b"abc", "end": 9},
        "rows": {"w": 2, "frame.items": [{"cells": [1, 2], "of": 4}, {"cells": [3, 4], "of": 5}]},
    }


def test_the_columns_of_a_sequential_header_and_footer(engine):
    tables = stream_of(TWO_VERSIONS, engine).split(b"".join(VERSIONED_FRAMES))
    assert tables["m"].select(["b", "header.flags", "footer.signature"]).to_pydict() == {
        "b": [0, 0, 6, 0],
        "header.flags": [0, None, 1, 0],
        "footer.signature": [None, None, b"sign", None],
    }
    assert tables.others["frame.rest"].to_pylist() == [b"\1"]


@pytest.mark.parametrize(
    ("keys", "frames"),
    [(NAMES, NAMED_FRAMES), (ENDLESS, ENDLESS_FRAMES), (TWO_VERSIONS, VERSIONED_FRAMES)],
)
def test_damage_is_accounted_for_alike_by_each_engine_and_in_any_chunks(keys, frames):
    streams = [stream_of(keys, engine) for engine in ENGINES]
    for rng in map(random.Random, range(draws(30))):
        data = damaged(rng, rng.choices(frames, k=12))[0]
        found, reasons = events(streams[0], data)
        assert [*(offset for _, offset, _ in found), len(data)] == [
            0,
            *(o + s for _, o, s in found),
        ]
        for stream in streams:
            assert events(stream, chunked(rng, data)) == (found, reasons)


def test_a_long_capture_is_judged_as_its_short_pieces_are():
    """In a long one, C remembers headers by the bits that matter."""
    header = sequence(**TWO_VERSIONS["header"]["fields"], count=BYTE, mode={"width": 8, "max": 9}, spare=BYTE)  # fmt: skip
    length = "len + (8 if magic == 0xFE else 11 + 4 * flags)"
    stream = stream_of(TWO_VERSIONS, header=header | {"requires": ["spare != 1"]}, length=length)
    rng, frames = random.Random(0), []
    for _ in range(99):
        given = {"magic": rng.choice([0xFD, 0xFE]), "count": rng.randrange(256), "msgid": rng.choice([7, 9])}  # fmt: skip
        footer = {"signature": b"sign"} if given["magic"] == 0xFD and rng.random() < 0.3 else None
        name, values = (
            ("m", {"b": rng.choice([0, 1, 999])}) if given["msgid"] == 7 else (None, None)
        )
        frames.append(stream.pack(name, values, header=given, footer=footer))
    data = damaged(rng, rng.choices(frames, k=2000))[0]
    assert events(stream, data) == events(stream, [data[i : i + 999] for i in range(0, len(data), 999)])  # fmt: skip


def test_parts_of_odd_widths_take_whole_bytes(engine):
    odd = {"byte_order": "big", "bit_order": "msb0", "fields": {"v": {"width": 12}}}
    packets = {"p": {"body": sequence(name=NAME), "items": odd}}
    stream = stream_of({"framing": "datagram", "header": odd, "packets": packets}, engine)
    data = stream.pack("p", header={"v": 0xABC}, items=[0x123, 0x456])
    assert data.hex() == "abc000" + "1230" + "4560"
    assert [item.v for item in next(stream.frames(data)).items] == [0x123, 0x456]


@pytest.mark.parametrize(
    ("keys", "path", "words"),
    [
        ({"packets": {"p": {"body": sequence(a={"type": "bytes", "size": "parent.sise"})}}}, "packets.p.body.fields.a.size", "did you mean 'size'"),
        ({"header": sequence(a={"type": "bytes", "size": "parent.n"})}, "header.fields.a.size", "no layout is around it"),
        ({"length": "sise * 2"}, "length", "did you mean 'size'"),
        ({"length": "size +"}, "length", "not an expression"),
        ({"header": sequence(size=BYTE, a={"type": "bytes", "size": "remaining()"})}, "header", "remaining()"),
        ({"footer": sequence(a=NAME)}, "footer", "only the header's fields"),
        ({"preamble": sequence(a=NAME)}, "preamble", "fixed size"),
        ({"packets": {"p": {"body": sequence(a=NAME), "pad": True}}}, "packets.p.pad", "fixed size"),
        ({"packets": {"p": {"items": sequence(a=NAME), "rest": True}}}, "packets.p.rest", "count"),
        ({"packets": {"p": {"body": POINT, "trim": 1}}}, "packets.p.trim", "pad: true"),
        ({"length": None, "packets": {"p": {"body": sequence(a={"width": 8, "fill": "remaining()"})}}}, "packets.p.body", "nothing says where"),
        ({"header": int}, "header", "int is not a layout"),
    ],
)  # fmt: skip
def test_what_can_not_be_a_frame(keys, path, words):
    with pytest.raises(bl.SchemaError) as caught:
        stream_of(TAGGED | keys)
    (problem,) = caught.value.problems
    assert (problem.path, words in problem.message) == (f"streams.s.{path}", True)


class Head(bl.Record):
    id: Annotated[int, bl.Bits(8)]
    size: Annotated[int, bl.Bits(8)]


class Point(bl.Record):
    x: Annotated[int, bl.Bits(8)]


class Data(bl.Record, sequential=True):
    at: Point
    data: Annotated[bytes, bl.Bits(size="parent.size - 1")]


def test_frames_hold_records_of_the_classes_that_were_given(engine):
    packets = {
        "points": {"when": {"id": 1}, "body": "point", "items": Point},
        "data": {"when": {"id": 2}, "body": Data},
        "mixed": {"when": {"id": 3}, "body": {"fields": {"at": {"type": Point}}}},
    }
    keys = {"header": Head, "length": "size + 2", "packets": packets}
    catalog = bl.load({"layouts": {"point": Point}, "streams": {"s": keys}}, engine=engine)
    for stream in (catalog.streams["s"], pickle.loads(pickle.dumps(catalog.streams["s"]))):
        capture = stream.pack("points", Point(x=1), items=[Point(x=2)])
        capture += stream.pack("data", {"data": b"ab"}) + stream.pack("mixed", {"at": Point(x=4)})
        assert capture == b"\1\2\1\2" + b"\2\3\0ab" + b"\3\1\4"
        points, data, mixed = stream.frames(capture)
        assert (points.header, points.body, points.items) == (Head(id=1, size=2), Point(x=1), (Point(x=2),))  # fmt: skip
        records = (
            points.header,
            points.body,
            points.items[0],
            data.body,
            data.body.at,
            mixed.body.at,
        )
        assert list(map(type, records)) == [Head, Point, Point, Data, Point, Point]
        assert repacked(stream, data) == bytes(data)
    assert type(catalog["point"].unpack(b"\1")) is Point
    patched = bl.load({"layouts": {"point": Point}, "patch": {"point.x": {"scale": 2}}})
    assert patched["point"].unpack(b"\1").x == 2


class Tree(bl.Record, sequential=True):
    n: Annotated[int, bl.Bits(8)]
    children: Annotated[tuple["Tree", ...], bl.Bits(count="n")]


def test_a_class_may_hold_itself(engine):
    stream = stream_of({"packets": {"p": {"body": Tree}}}, engine)
    (frame,) = stream.frames(stream.pack("p", {"children": [{}]}))
    assert (bytes(frame), type(frame.body.children[0])) == (b"\1\0", Tree)


def test_a_seek_counts_from_the_start_of_the_frame(engine):
    body = sequence(offset=BYTE, found={"width": 8, "seek": "offset"})
    stream = stream_of(TAGGED, engine, packets={"p": {"body": body}})
    data = plain(0, 5, 7, 8) + plain(0, 9) + plain(0, 0)
    assert [frame.body.found for frame in stream.frames(data, errors="skip")] == [8, SYNC]
    assert stream.split(data[:6])["p"]["found"].to_pylist() == [8]
    with pytest.raises(bl.EncodeError, match="read but not packed"):
        stream.pack("p")


def test_what_only_python_can_check_is_left_to_it(engine):
    body = sequence(text={"type": "text", "charset": "shift_jis", "size": "remaining()"})
    stream = stream_of(TAGGED, engine, packets={"p": {"body": body}})
    found, (reason,) = events(stream, plain(0, 0x93, 0xFA) + plain(0, 0x93) + plain(0, 65))
    assert ([name for name, *_ in found], "not shift_jis" in reason) == (["p", "bad", "p"], True)


def test_any_sequential_layout_may_be_a_body():
    header = {"fields": {"n": {"width": 32}}}
    keys = {"header": header, "length": "n + 4", "packets": {"p": {"body": "top"}}}
    for rng in map(random.Random, range(draws(45))):
        world = RandomSequence(rng, seeks=False)
        catalog, given = bl.load(world.document | {"streams": {"s": keys}}), world.given()
        stream, body = catalog.streams["s"], catalog["top"].pack(given)
        frame = struct.pack("<I", len(body)) + body
        assert stream.pack("p", given) == frame
        assert [bytes(one.body) for one in stream.frames(frame * 2)] == [body, body]
        wanted = catalog["top"].unpack_arrow([body], labels=False)
        assert stream.split(frame)["p"].select(wanted.column_names).equals(wanted)


def test_a_selector_may_be_a_missing_number(engine):
    header = {"fields": {"id": {"width": 8, "missing": 255}}}
    keys = {"header": header, "length": 1, "packets": {"none": {"when": {"id": 255}}}}
    assert stream_of(keys, engine).pack("none") == b"\xff"


def test_zeros_are_trimmed_with_no_header_too(engine):
    keys = {"framing": "slip", "packets": {"p": {"body": POINT, "pad": True, "trim": 1}}}
    assert stream_of(keys, engine).pack("p", {"x": 5}) == b"\5\xc0"
