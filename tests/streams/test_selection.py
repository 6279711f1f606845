"""Which packet a frame is of."""

import pyrtcm
import pytest
import pyubx2
from support.streams import HEADER, PLAIN, POINT, SEALED, events, plain, sealed, stream_of

import bitlayout as bl

BYTE = {"width": 8}


def names(stream, data):
    return [name for name, _, _ in events(stream, data)[0]]


def test_of_several_that_match_the_first_good_one_wins(engine):
    request = {"when": {"id": 1}, "body": POINT}
    response = {"when": {"id": 1}, "body": {"fields": {"n": BYTE}}, "count": "n", "items": POINT}
    stream = stream_of(SEALED, engine, packets={"request": request, "response": response})
    assert names(stream, sealed(1, 1, 2) + sealed(1, 1, 5, 6)) == ["request", "response"]
    assert stream.pack("response", items=[{"x": 5, "y": 6}]) == sealed(1, 1, 5, 6)
    found, (reason,) = events(stream, sealed(1, 201, 0))
    assert (found, "request: x: is 201" in reason, "response with" in reason) == ([("bad", 0, 9)], True, True)  # fmt: skip


def test_a_selector_in_the_cut_zeros_reads_as_zero(engine):
    packets = {f"y{y}": {"when": {"y": y}, "body": POINT, "pad": True} for y in (1, 0)}
    assert names(stream_of(SEALED, engine, packets=packets), sealed(0, 5) + sealed(0, 5, 1)) == ["y0", "y1"]  # fmt: skip


def test_when_may_say_which_part_is_meant(engine):
    body = {"fields": {"id": BYTE}}
    packets = {
        "newer": {"when": {"preamble.version": 2, "header.id": 1}, "body": body},
        "inner": {"when": {"body.id": 7}, "body": body},
        "field": {"when": {"body.id": 8}, "body": {"fields": {"body": {"type": body}}}},
    }
    stream = stream_of(SEALED, engine, preamble={"fields": {"version": BYTE}}, packets=packets)
    frames = sealed(1, 7) + sealed(7, 1) + sealed(0, 8)
    assert names(stream, stream.preamble.pack(version=1) + frames) == ["inner", None, "field"]
    assert names(stream, b"\2" + frames) == ["newer", None, "field"]
    assert stream.pack("inner", header={"id": 1}) == stream.pack("newer", {"id": 7}) == sealed(1, 7)
    assert (stream.preamble.unpack_from(b"\2" + frames).version, stream_of(PLAIN).preamble) == (2, None)  # fmt: skip


@pytest.mark.parametrize(
    ("packet", "words"),
    [
        ({"when": {"id": 3, "x": 1}, "body": POINT}, "note comes first"),
        ({"when": {"id": 1}, "body": POINT}, "point comes first"),
        ({"when": {"sync": 1}}, "a value that sync can't have"),
        ({"when": {"id": 9, "x": 201}, "body": POINT}, "a value that x can't have"),
        ({"when": {"id": 9}, "body": POINT, "length": 4}, "its parts take 5 bytes"),
        ({"when": {"id": 9}, "items": POINT, "length": 6}, "leaves 1 byte over"),
    ],
)
def test_a_packet_that_can_never_match_is_warned_of(packet, words):
    with pytest.warns(UserWarning, match=f"streams.s.packets.late: can never match: .*{words}"):
        catalog = bl.load(
            {"streams": {"s": PLAIN | {"packets": PLAIN["packets"] | {"late": packet}}}}
        )
    assert len(catalog.warnings) == 1


def test_one_that_takes_what_an_earlier_one_refuses_is_not():
    later = {"wide": {"when": {"id": 1}, "body": {"fields": {"v": {"width": 16}}}}, "any": {"rest": True}}  # fmt: skip
    assert bl.load({"streams": {"s": PLAIN | {"packets": PLAIN["packets"] | later}}}).warnings == []


@pytest.mark.parametrize("part", ["header", "body", "items"])
def test_nine_is_a_decimal_digit_and_ten_is_not(part, engine):
    digits = {"fields": {"a": {"width": 8, "encoding": "bcd"}}}
    keys = {"header": digits} if part == "header" else {"packets": {"p": {part: digits}}}
    stream = stream_of({"length": 1, **keys}, engine)
    for byte, is_good in ((0x99, True), (0x9A, False), (0xA9, False)):
        assert (names(stream, bytes([byte])) != ["bad"]) == is_good


@pytest.mark.parametrize("rest", [b"", b"?"])
def test_a_count_may_be_as_many_as_fit_and_no_more(rest, engine):
    packet = {"body": {"fields": {"n": BYTE}}, "count": "n", "items": POINT, "rest": True}
    stream = stream_of({"header": HEADER, "length": "size + 3", "packets": {"p": packet}}, engine)
    assert len(next(stream.frames(plain(0, 2, 1, 2, 3, 4, *rest))).items) == 2
    with pytest.raises(bl.DecodeError, match="has room for 2 items, but n is 3"):
        next(stream.frames(plain(0, 3, 1, 2, 3, 4, *rest) + bytes(9)))


def test_ubx_polls_and_other_versions_are_good_frames(engine):
    payloads = [(7, b""), (0x35, b""), (7, bytes(range(84))), (7, bytes(92) + b"more"), (0x35, bytes(8) + b"more")]  # fmt: skip
    capture = b""
    for identity, payload in payloads:
        content = bytes([1, identity, len(payload), 0]) + payload
        capture += b"\xb5\x62" + content + pyubx2.calc_checksum(content)
    frames = list(bl.load("ubx", engine=engine).streams["ubx"].frames(capture))
    assert [frame.name for frame in frames] == [None, None, "NAV_PVT", "NAV_PVT", "NAV_SAT"]
    assert (frames[2].body.numSV, frames[3].rest, frames[4].rest) == (23, b"more", b"more")


def test_rtcm_reserved_bits_and_longer_messages_are_good_frames(engine):
    contents = [b"\xd3\x04\x13\x3e\xd0" + bytes(17), b"\xd3\0\x14\x3e\xd0" + bytes(18), b"\xd3\0\0"]
    capture = b"".join(content + pyrtcm.crc2bytes(content) for content in contents)
    frames = bl.load("rtcm", engine=engine).streams["rtcm"].frames(capture)
    assert [(f.name, f.rest) for f in frames] == [
        ("MSG_1005", b""),
        ("MSG_1005", b"\0"),
        (None, b""),
    ]
