"""Framings, and decoders that are fed chunks."""

import random

import pytest
from support import ENGINES, draws
from support.streams import PLAIN, POINT, SEALED, chunked, events, sealed, stream_of

import bitlayout as bl

DELIMITERS = {"cobs": b"\0", "slip": b"\xc0", "hdlc": b"\x7e"}
FRAMINGS = [*DELIMITERS, "datagram"]
COUNTING = bytes(range(1, 256))


def raw(framing, engine="auto"):
    return stream_of({"framing": framing}, engine)


# COBS's are the examples of Wikipedia's article; the others follow RFC 1055 and RFC 1662.
@pytest.mark.parametrize(
    ("framing", "frame", "wire"),
    [
        ("cobs", b"\0", b"\1\1\0"),
        ("cobs", b"\0\x11\0", b"\1\2\x11\1\0"),
        ("cobs", b"\x11\x22\0\x33", b"\3\x11\x22\2\x33\0"),
        ("cobs", b"\x11\0\0\0", b"\2\x11\1\1\1\0"),
        ("cobs", COUNTING[:-1], b"\xff" + COUNTING[:-1] + b"\0"),
        ("cobs", b"\0" + COUNTING[:-1], b"\1\xff" + COUNTING[:-1] + b"\0"),
        ("cobs", COUNTING, b"\xff" + COUNTING[:-1] + b"\2\xff\0"),
        ("cobs", COUNTING[1:] + b"\0", b"\xff" + COUNTING[1:] + b"\1\1\0"),
        ("cobs", COUNTING[2:] + b"\0\1", b"\xfe" + COUNTING[2:] + b"\2\1\0"),
        ("slip", b"a\xc0\xdb\xdc\xdd", b"a\xdb\xdc\xdb\xdd\xdc\xdd\xc0"),
        ("hdlc", b"\x7e\x7d\x5e\1", b"\x7e\x7d\x5e\x7d\x5d\x5e\1\x7e"),
        ("datagram", b"\0\xc0\x7e", b"\0\xc0\x7e"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_bytes_on_the_wire(framing, frame, wire, engine):
    stream = raw(framing, engine)
    assert stream.pack(None, rest=frame) == wire
    assert [(f.offset, bytes(f)) for f in stream.frames([wire, wire])] == [(0, frame), (len(wire), frame)]  # fmt: skip
    others = stream.split([wire, wire]).others.to_pylist()
    assert others[1] == {"frame.offset": len(wire), "frame.size": len(wire), "frame.rest": frame}


@pytest.mark.parametrize(
    ("framing", "wire", "frames"),
    [
        ("cobs", b"\0\0\2a\0\1\0\0", [(2, b"a")]),
        ("slip", b"\xc0a\xc0\xc0b\xc0\xc0", [(1, b"a"), (4, b"b")]),
        ("hdlc", b"\x7e\x7e\x7d\x21\x7eb\x7e\x7e", [(1, b"\1"), (5, b"b")]),
    ],
)
def test_empty_frames_are_passed_over_and_flags_may_be_shared(framing, wire, frames, engine):
    assert [(f.offset, bytes(f)) for f in raw(framing, engine).frames(wire)] == frames


@pytest.mark.parametrize(
    ("framing", "bad", "words"),
    [
        ("cobs", b"\5a\0", "points past"),
        ("slip", b"a\xdba\xc0", "escape at byte 1"),
        ("slip", b"a\xdb\xc0", "escape at byte 1"),
        ("hdlc", b"\x7ea\x7d\x7e", "aborted"),
        ("slip", sealed(1, 2, 3)[:-1] + b"\xc0", "point with a length of 9 bytes came as 8 bytes"),
        ("datagram", sealed(1, 2, 3) + b"?", "came as 10 bytes"),
        ("datagram", b"\xaa", "a header needs 3 bytes, but the frame ends after 1"),
    ],
)
def test_a_bad_frame_costs_only_itself(framing, bad, words, engine):
    stream = stream_of(SEALED, engine, framing=framing)
    good = stream.pack("note")
    found, reasons = events(stream, [good, bad, good])
    assert [(name, offset) for name, offset, _ in found] == [("note", 0), ("bad", len(good)), ("note", len(good + bad))]  # fmt: skip
    assert (found[1][2], words in reasons[0]) == (len(bad), True)
    frames = stream.frames([good + bad + good] if framing in DELIMITERS else [good, bad])
    assert next(frames).name == "note"
    with pytest.raises(bl.DecodeError, match=f"offset {len(good)}: "):
        next(frames)


@pytest.mark.parametrize("framing", FRAMINGS)
def test_damage_is_accounted_for_alike_by_each_engine_and_in_any_chunks(framing):
    keys = SEALED | {"framing": framing, "length": None}
    streams, delimiter = [stream_of(keys, engine) for engine in ENGINES], DELIMITERS.get(framing, b"")  # fmt: skip
    for rng in map(random.Random, range(draws(45))):
        alphabet = rng.choice([b"\0\xc0\xdb\xdc\x7e\x7da", b"ab" * 200 + b"\0"])
        rests = [bytes(rng.choices(alphabet, k=rng.choice([0, 5, 251, 600]))) for _ in range(10)]
        wires = [bytearray(streams[0].pack("note", rest=rest)) for rest in rests]
        harmed = rng.sample(range(10), 3)
        for wire in (wires[index] for index in harmed):
            place = rng.randrange(len(wire) - 1)
            wire[place : place + 1] = rng.choices(alphabet, k=rng.randrange(3))
        data = b"".join(wires) + rng.choice([b"", b"tail"]) * bool(delimiter)
        source = [data] if delimiter else wires
        found, reasons = events(streams[0], source)
        for stream in streams:
            assert events(stream, chunked(rng, data) if delimiter else wires) == (found, reasons)
        tables = streams[0].split(source, errors="skip")
        rows = [row for table in (*tables.values(), tables.others) for row in table.to_pylist()]
        spans = [(row["frame.offset"], row["frame.size"]) for row in rows]
        end = 0
        for offset, size in sorted([*spans, *(one[1:] for one in found if one[0] == "bad"), (len(data), 0)]):  # fmt: skip
            assert end <= offset
            assert not data[end:offset].replace(b"\1\0", b"").strip(delimiter)
            end = offset + size
        kept = [frame.rest for frame in streams[0].frames(source, errors="skip")]
        assert {rest for i, rest in enumerate(rests) if i not in harmed} <= set(kept) <= set(rests)


@pytest.mark.parametrize("framing", DELIMITERS)
def test_input_with_no_delimiter_is_refused_at_the_limit_and_not_kept(framing, engine):
    stream, block = raw(framing, engine), b"a" * (1 << 16)
    with pytest.raises(bl.DecodeError, match="offset 0: no delimiter within the limit"):
        list(
            stream.frames(block if count < 18 else pytest.fail("it read on") for count in range(99))
        )
    chunks = [*[block] * 40, DELIMITERS[framing], stream.pack(None, rest=b"b")]
    wanted = [("bad", 0, 40 * len(block) + 1), (None, 40 * len(block) + 1, 1)]
    assert events(stream, chunks)[0] == wanted
    assert events(stream, b"".join(chunks)) == events(stream, chunks)
    assert len(next(stream.frames(stream.pack(None, rest=b"\xc0\x7e" * 1000))).rest) == 2000


def test_a_file_holds_no_datagrams(tmp_path):
    with pytest.raises(bl.DecodeError, match="where each datagram ends"):
        raw("datagram").split(tmp_path)


def test_a_decoder_gives_each_frame_once_it_is_whole(engine):
    stream = stream_of(SEALED, engine, preamble={"fields": {"v": {"width": 16, "const": 1}}})
    decoder, data = stream.decoder(), stream.preamble.pack() + sealed(1, 2, 3) + sealed(3)
    assert decoder.flush() == []
    counts = [len(decoder.feed(bytearray([byte]))) for byte in data]
    assert (counts, decoder.flush()) == ([0] * 10 + [1] + [0] * 6 + [1], [])
    assert [frame.offset for frame in decoder.feed(sealed(3))] == [len(data)]
    with pytest.raises(bl.DecodeError, match="preamble: v: is 2"):
        stream.decoder().feed(b"\2\0")
    with pytest.raises(bl.DecodeError, match="not str"):
        decoder.feed("text")


def test_under_raise_the_good_frames_come_first_and_none_is_lost(engine):
    decoder = stream_of(SEALED, engine).decoder()
    assert [f.rest for f in decoder.feed(sealed(3, 1) + b"\xaa?\0junk" + sealed(3, 2))] == [b"\1"]
    with pytest.raises(bl.DecodeError, match="offset 8: "):
        decoder.feed(sealed(3, 3))
    assert [f.rest for f in decoder.feed(sealed(3, 4)[:-1])] == [b"\2", b"\3"]
    with pytest.raises(bl.DecodeError, match="cut short"):
        decoder.flush()
    assert [f.rest for f in decoder.feed(sealed(3, 5))] == [b"\5"]


def test_flush_frees_what_a_cut_frame_held_back(engine):
    rejects = []
    decoder = stream_of(SEALED, engine).decoder(errors=rejects.append)
    assert (decoder.feed(sealed(3, *bytes(200))[:5] + sealed(3) * 3), rejects) == ([], [])
    assert ([frame.offset for frame in decoder.flush()], rejects[0][:2]) == ([5, 12, 19], (0, 5))
    assert [frame.offset for frame in decoder.feed(sealed(3))] == [26]


def test_each_feed_is_one_datagram(engine):
    rejects = []
    keys = {"framing": "datagram", "packets": {"p": {"body": POINT}}}
    decoder = stream_of(keys, engine).decoder(errors=rejects.append)
    assert [len(decoder.feed(chunk)) for chunk in (b"\1", b"\2", b"", b"\1\2")] == [0, 0, 0, 1]
    assert [reject[:2] for reject in rejects] == [(0, 1), (1, 1)]


def test_a_serial_port_is_not_asked_for_bytes_past_a_delimiter():
    stream = stream_of(PLAIN, framing="slip")

    class SerialPort:
        line = iter(stream.pack("note", rest=b"hi"))

        def read(self, size):
            return bytes([next(self.line) for _ in range(size)])

    assert next(stream.frames(SerialPort())).rest == b"hi"
