"""What is a frame, an other and a reject, and how a hunt goes."""

import io
import pickle
import socket
import struct

import numpy as np
import pytest
from crccheck.crc import Crc16Mcrf4Xx, Crc16Modbus
from support import written
from support.streams import HEADER, PLAIN, POINT, SEALED, SYNC, events, plain, sealed, stream_of

import bitlayout as bl
from bitlayout.streams import scanning


def byte_fields(*names):
    return {"fields": {name: {"width": 8} for name in names}}


def first_error(stream, data):
    with pytest.raises(bl.DecodeError) as caught:
        list(stream.frames(data))
    return caught.value


def test_a_frames_parts(engine):
    data = sealed(1, 7, 8) + sealed(2, 2, 1, 2, 3, 4) + sealed(3, *b"hi") + sealed(9, 5)
    point, path, note, other = stream_of(SEALED, engine).frames(data)
    assert (point.name, point.offset, point.header.id, point.body.y) == ("point", 0, 1, 8)
    assert (point.items, point.rest, point.footer.crc) == (
        (),
        b"",
        *struct.unpack_from("<I", data, 5),
    )
    assert (path.offset, [(item.x, item.y) for item in path.items]) == (9, [(1, 2), (3, 4)])
    assert (note.body, note.rest) == (None, b"hi")
    assert (other.name, other.body, other.rest, bytes(other)) == (None, None, b"\5", sealed(9, 5))
    assert repr(path) == (
        "<Frame path at offset 9: header=s_header(sync=170, id=2, size=5), body=path(n=2), "
        "items=(path_item(x=1, y=2), path_item(x=3, y=4))>"
    )
    assert pickle.loads(pickle.dumps(path)).items == path.items
    point.body.x = 100
    assert (point.body.x, bytes(point)) == (100, sealed(1, 7, 8))


def test_frames_of_one_size_need_no_header(engine):
    packets = {"low": {"when": {"x": {"max": 9}}, "body": POINT}}
    stream = stream_of({"length": 2, "packets": packets}, engine)
    assert events(stream, bytes([1, 2, 50, 4, 5]))[0] == [
        ("low", 0, 2),
        (None, 2, 2),
        ("bad", 4, 1),
    ]
    assert next(stream.frames(b"\1\2")).header is None


def test_the_length_is_the_fields_value(engine):
    for size, stored in (({"scale": 4, "offset": 4}, 2), ({"encoding": "bcd"}, 0x12), ({"type": "int", "offset": 20}, 0xF8)):  # fmt: skip
        keys = {
            "header": {"fields": {"n": {"width": 8, **size}}},
            "length": {"field": "n", "add": -2},
        }
        data = bytes([stored, *bytes(9)]) * 2
        assert events(stream_of(keys, engine), data)[0] == [(None, 0, 10), (None, 10, 10)]


def test_the_first_packet_that_matches_wins_and_the_header_comes_first(engine):
    packets = {
        "by_body": {"when": {"id": [1, 2], "inner.y": {"not": 0}}, "body": {"fields": {"inner": {"type": POINT}}}},
        "by_header": {"when": {"id": {"min": 2, "max": 4}}, "body": byte_fields("id", "b")},
        "the_rest": {"rest": True},
        "never": {"when": {"id": 9}},
    }  # fmt: skip
    data = plain(2, 0, 1) + plain(2, 7, 0) + plain(1, 3, 0) + plain(9)
    names = [frame.name for frame in stream_of(PLAIN, engine, packets=packets).frames(data)]
    assert names == ["by_body", "by_header", "the_rest", "the_rest"]


def test_a_selector_is_read_unchecked_and_only_in_its_own_arm(engine):
    body = {"fields": {"arm": {"width": 8}, "a": {"width": 8, "max": 5, "when": {"arm": 1}}}}
    stream = stream_of(PLAIN, engine, packets={"p": {"when": {"a": 9}, "body": body}})
    found, reasons = events(stream, plain(0, 0, 9) + plain(0, 1, 9))
    assert (found, reasons) == (
        [(None, 0, 5), ("bad", 5, 5)],
        ["p: a: is 9, but must be at most 5"],
    )


def test_wide_signed_and_encoded_selectors(engine):
    for keys, value, raw in (({"width": 72}, 1 << 70, 1 << 70), ({"width": 72, "type": "int"}, -2, (1 << 72) - 2), ({"width": 8, "type": "int"}, -2, 0xFE), ({"width": 8, "encoding": "gray"}, 5, 7)):  # fmt: skip
        size = keys["width"] // 8
        stream = stream_of({"header": {"fields": {"a": keys}}, "length": size, "packets": {"p": {"when": {"a": value}}}}, engine)  # fmt: skip
        data = raw.to_bytes(size, "little") + bytes(size)
        assert [frame.name for frame in stream.frames(data)] == ["p", None]


def test_no_field_is_read_from_the_footer_or_the_next_frame(engine):
    packets = {"p": {"when": {"y": SYNC}, "body": POINT}}
    assert events(stream_of(PLAIN, engine, packets=packets), plain(0, 1) * 2)[0] == [(None, 0, 4), (None, 4, 4)]  # fmt: skip
    packets = {"p": {"when": {"y": sealed(0, 1)[4]}, "body": POINT}}
    assert events(stream_of(SEALED, engine, packets=packets), sealed(0, 1))[0] == [(None, 0, 8)]


@pytest.mark.parametrize(
    ("frame", "reason", "field"),
    [
        (b"\x55" + sealed(1, 2, 3)[1:], "header: sync: is 85, but must be 170", "header.sync"),
        (sealed(1, 201, 3), "point: x: is 201, but must be at most 200", "x"),
        (sealed(2, 2, 0, 0, 255, 0), "path: item 1: x: is 255, but must be at most 200", "x"),
        (plain(1, 2, 3) + bytes(4), f"point: the checksum crc is 0x0, but CRC-32/ISO-HDLC gives {int.from_bytes(sealed(1, 2, 3)[5:], 'little'):#x}", "footer.crc"),
        (sealed(1, 2), "point with a length of 8 bytes is too short; it takes at least 9", None),
        (sealed(1, 2, 3, 4), "point with a length of 10 bytes has 1 byte left over", None),
        (sealed(2, 3, 1, 2), "path with a length of 10 bytes has room for 1 item, but n is 3", "n"),
        (sealed(2, 0, 1, 2), "path with a length of 10 bytes has 2 bytes left over", None),
        (sealed(1, 2, 3)[:-1], "cut short: point needs 9 bytes, but the input ends after 8", None),
        (b"\xaa", "cut short: a header needs 3 bytes, but the input ends after 1", None),
    ],
)  # fmt: skip
def test_what_makes_a_frame_bad(frame, reason, field, engine):
    stream, good = stream_of(SEALED, engine), sealed(3)
    frames = stream.frames(good + frame)
    assert bytes(next(frames)) == good
    with pytest.raises(bl.DecodeError) as caught:
        next(frames)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (str(error), error.offset, error.field) == (f"offset 7: {reason}", 7, field)
    assert events(stream, good + frame) == ([("note", 0, 7), ("bad", 7, len(frame))], [reason])


def test_without_a_count_the_items_are_as_many_as_fit(engine):
    packets = {
        "whole": {"when": {"id": 1}, "items": POINT},
        "loose": {"when": {"id": 2}, "items": POINT, "rest": True},
    }
    stream = stream_of(PLAIN, engine, packets=packets)
    (frame,) = stream.frames(plain(2, 1, 2, 3, 4, 5))
    assert (len(frame.items), frame.rest) == (2, b"\5")
    assert "has 1 byte left over" in str(first_error(stream, plain(1, 1, 2, 3)))


def never_more(*chunks):
    yield from chunks
    raise AssertionError("it waited for more")


def test_a_length_that_can_not_suit_is_bad_without_waiting(engine):
    wide = {"header": {"fields": {"n": {"width": 64}}}, "length": {"field": "n"}}
    for keys, start, words in (
        (SEALED, bytes([SYNC, 1, 200]), "left over"),
        (SEALED, bytes([SYNC, 2, 200]), "1 byte left over"),
        (SEALED, bytes([SYNC, 2, 201, 5]), "left over"),
        (wide, struct.pack("<Q", 7), "too short; it takes at least 8"),
        (wide, struct.pack("<Q", (1 << 20) + 1), "past the limit of 1,048,576"),
        (wide, b"\xff" * 8, "past the limit"),
    ):
        assert words in str(first_error(stream_of(keys, engine), never_more(start)))


def test_a_max_on_the_length_lifts_the_limit(engine):
    keys = {
        "header": {"fields": {"n": {"width": 32, "max": 3 << 20}}},
        "length": {"field": "n", "add": 4},
    }
    data = struct.pack("<I", 3 << 20) + bytes(3 << 20)
    assert events(stream_of(keys, engine), data)[0] == [(None, 0, len(data))]


def test_a_packets_own_length_may_be_in_its_body(engine):
    packets = {
        "values": {"when": {"function": 3}, "length": {"field": "n", "add": 5}, "body": byte_fields("n"), "rest": True},
        "error": {"when": {"function": 0x83}, "length": 5, "body": byte_fields("code")},
    }  # fmt: skip
    keys = {"header": byte_fields("unit", "function"), "footer": {"fields": {"crc": {"width": 16}}}}
    stream = stream_of(
        keys, engine, checksum={"field": "crc", "algorithm": "CRC-16/MODBUS"}, packets=packets
    )
    values, error = (data + Crc16Modbus.calcbytes(data, byteorder="little") for data in (b"\1\3\2ab", b"\1\x83\2"))  # fmt: skip
    found, reasons = events(stream, values + b"\1\7" + error)
    assert found == [("values", 0, 7), ("bad", 7, 2), ("error", 9, 5)]
    assert reasons == ["the frame matches no packet, so its length is unknown"]
    assert next(stream.frames(never_more(error))).body.code == 2


def test_a_short_body_is_padded_and_a_packet_overrides_the_checksum(engine):
    packets = {
        "extra": {"when": {"id": 1}, "body": byte_fields("a", "b", "c"), "pad": True, "checksum": {"suffix": "32"}},
        "bare": {"when": {"id": 2}, "checksum": False},
    }  # fmt: skip
    checksum = {"field": "crc", "algorithm": "CRC-16/MCRF4XX", "start": 1}
    keys = {
        "header": HEADER,
        "length": {"field": "size", "add": 5},
        "footer": {"fields": {"crc": {"width": 16}}},
    }
    stream = stream_of(keys, engine, checksum=checksum, packets=packets)
    short = plain(1, 9) + Crc16Mcrf4Xx.calcbytes(plain(1, 9)[1:] + b"\x32", byteorder="little")
    extra, bare = stream.frames(short + plain(2) + b"no")
    assert (bytes(extra.body), extra.rest, bare.name) == (b"\x09\0\0", b"", "bare")
    assert stream.split(short)["extra"].select(["a", "b", "c"]).to_pylist() == [
        {"a": 9, "b": 0, "c": 0}
    ]
    assert stream.pack("extra", extra.body, header=extra.header) == short
    assert len(stream.pack("extra", extra.body)) == 8


def test_a_checksum_that_is_not_whole_bytes_counts_as_zeros(engine):
    header = {"fields": {"size": {"width": 4}, "sum": {"width": 4}}}
    keys = {
        "header": header,
        "length": {"field": "size"},
        "checksum": {"field": "sum", "algorithm": "sum"},
    }
    found, _ = events(stream_of(keys, engine), bytes([0xA3, 2, 5, 0xB3, 2, 5]))
    assert found == [(None, 0, 3), ("bad", 3, 3)]


def test_the_preamble_must_pass_even_when_skipping(engine):
    stream = stream_of(PLAIN, engine, preamble={"fields": {"v": {"width": 16, "const": 1}}})
    assert events(stream, b"\1\0" + plain(3))[0] == [("note", 2, 3)]
    assert events(stream, b"\1\0") == ([], [])
    for data, words in ((b"\2\0" + plain(3), "preamble: v: is 2"), (b"", "preamble needs 2 bytes")):
        with pytest.raises(bl.DecodeError, match=words):
            list(stream.frames(data, errors="skip"))


def test_a_hunt_goes_on_from_the_next_byte_and_takes_what_a_checksum_vouches_for(engine):
    swallowing = bytes([SYNC, 3, 12])
    found, reasons = events(
        stream_of(SEALED, engine), b"xy" + swallowing + sealed(9) + b"z" + sealed(3) * 2
    )
    assert found == [("bad", 0, 5), (None, 5, 7), ("bad", 12, 1), ("note", 13, 7), ("note", 20, 7)]
    # The first reject starts with a bad header, but has a passing one further on.
    assert (reasons[0][:22], reasons[1][:12]) == ("note: the checksum crc", "header: sync")


@pytest.mark.parametrize(
    ("after_the_noise", "wanted"),
    [
        (plain(3) + plain(9), [("bad", 0, 1), ("note", 1, 3), (None, 4, 3)]),
        (plain(3), [("bad", 0, 1), ("note", 1, 3)]),
        (plain(9) + plain(3), [("bad", 0, 4), ("note", 4, 3)]),
        (plain(3) + b"???" + plain(3), [("bad", 0, 7), ("note", 7, 3)]),
        (plain(3) + b"\xaa", [("bad", 0, 5)]),
        (plain(1, 255, 0) + plain(3), [("bad", 0, 6), ("note", 6, 3)]),
    ],
)
def test_with_no_checksum_a_hunt_needs_a_declared_packet_and_a_header_after_it(after_the_noise, wanted, engine):  # fmt: skip
    assert events(stream_of(PLAIN, engine), b"?" + after_the_noise)[0] == wanted


def test_with_no_checksum_a_failing_body_or_item_is_rejected_whole(engine):
    hiding = plain(2, 4, 255, 0, *plain(3), *plain(3))
    found, reasons = events(stream_of(PLAIN, engine), plain(1, 255, 0) + hiding + plain(9))
    # A hunt would have found the notes within, and would not have taken the other.
    assert found == [("bad", 0, 17), (None, 17, 3)]
    assert reasons == ["point: x: is 255, but must be at most 200"]


def test_a_failing_footer_starts_a_hunt(engine):
    stream = stream_of(PLAIN, engine, footer={"fields": {"end": {"width": 8, "const": 0}}}, length={"field": "size", "add": 4})  # fmt: skip
    found, reasons = events(stream, bytes([SYNC, 3, 4]) + (plain(3) + b"\0") * 2)
    assert found == [("bad", 0, 3), ("note", 3, 4), ("note", 7, 4)]
    assert reasons == ["note: footer: end: is 170, but must be 0"]


def test_a_hunt_that_sums_too_much_raises(engine, monkeypatch):
    monkeypatch.setattr(scanning, "MOST_SUMMED", 1000)
    stream, noise = stream_of(SEALED, engine), bytes([SYNC]) * 4
    assert len(list(stream.frames((noise + sealed(3) * 30) * 5, errors="skip"))) == 150
    for source in (sealed(3) + noise * 99, [sealed(3), *[noise] * 99]):
        with pytest.raises(bl.DecodeError, match=r"offset 7: the hunt .* gave up at offset 13"):
            list(stream.frames(source, errors="skip"))


def test_so_do_many_hunts_that_find_little(engine, monkeypatch):
    monkeypatch.setattr(scanning, "MOST_SUMMED", 70_000)
    header = {"fields": {**HEADER["fields"], "size": {"width": 8, "scale": 100}}}
    stream = stream_of(SEALED, engine, header=header)
    # Each sync byte starts a frame of 17,007 bytes, so a hunt sums 51,312. A frame earns 28,672.
    noise, frame, end = bytes([SYNC]) * 5, sealed(3), bytes(17_007)
    for source in ((noise + frame) * 55 + end, [noise, frame] * 55 + [end]):
        with pytest.raises(bl.DecodeError, match="16 GiB in many hunts"):
            list(stream.frames(source, errors="skip"))
    assert len(list(stream.frames((noise + frame * 2) * 55 + end, errors="skip"))) == 110


def test_a_flood_of_rejects_keeps_its_places_but_not_every_reason(engine, monkeypatch):
    monkeypatch.setattr(scanning, "_FREE_REASONS", 2)
    keys = {"length": 1, "packets": {"p": {"body": {"fields": {"a": {"width": 8, "max": 9}}}}}}
    found, reasons = events(stream_of(keys, engine), b"\xff\0" * 600)
    assert found == [("p" if offset % 2 else "bad", offset, 1) for offset in range(1200)]
    assert [index for index, reason in enumerate(reasons) if "255" in reason] == [0, 1, 512]
    assert reasons[2] == "bad, among too many to explain each"


def test_the_check_applies(engine):
    forged = b"\0\1\2\xff\0" + bytes(4)
    assert next(stream_of(SEALED, engine, "none").frames(forged)).body.x == 255
    keys = {"length": 1, "packets": {"p": {"body": {"fields": {"a": {"width": 4}}}}}}
    assert events(stream_of(keys, engine), b"\x10")[0] == [("p", 0, 1)]
    assert "undeclared bit 4" in events(stream_of(keys, engine, "strict"), b"\x10")[1][0]


def test_every_kind_of_source(tmp_path):
    stream, data = stream_of(SEALED), sealed(1, 2, 3) * 9000
    path = written(tmp_path, "capture", data)
    wanted = list(stream.frames(data))
    assert len(wanted) == 9000
    with path.open("rb", buffering=0) as unbuffered:
        sources = [
            path,
            str(path),
            io.BytesIO(data),
            unbuffered,
            bytearray(data),
            np.frombuffer(data, np.uint16),
        ]
        for source in [*sources, [b"", data[:5], memoryview(data)[5:]]]:
            assert list(stream.frames(source)) == wanted
    for source, words in ((5, "not 5"), (io.StringIO("a"), "'rb'"), (["a"], "not str"), (np.zeros((4, 4))[:, ::2], "contiguous")):  # fmt: skip
        with pytest.raises(bl.DecodeError, match=words):
            list(stream.frames(source))
    with path.open(encoding="utf-8") as text, path.open("ab") as write_only:
        for source, words in ((text, "'rb'"), (write_only, "not open"), (unbuffered, "not open"), (tmp_path / "gone", "gone: can't be read")):  # fmt: skip
            with pytest.raises(bl.LayoutError, match=words):
                stream.split(source)
    with pytest.raises(bl.LayoutError, match="'raise' or 'skip', or a function, not 'ignore'"):
        stream.frames(data, errors="ignore")


def test_a_chunk_may_be_one_buffer_filled_again_and_again():
    def chunks(buffer=bytearray(1)):  # noqa: B008
        for buffer[0] in sealed(3, 1, 2):
            yield buffer

    assert [frame.rest for frame in stream_of(SEALED).frames(chunks())] == [b"\1\2"]


def test_a_frame_comes_as_soon_as_it_is_whole(engine):
    class SerialPort:
        """Its `read` would wait until it had all that was asked for."""

        line = io.BytesIO(sealed(1, 2, 3))

        def read(self, size):
            data = self.line.read(size)
            assert len(data) == size
            return data

    stream = stream_of(SEALED, engine)
    assert next(stream.frames(SerialPort())).name == "point"
    ours, theirs = socket.socketpair()
    ours.settimeout(5)
    with ours, theirs, ours.makefile("rb") as file:
        theirs.sendall(b"noise" + sealed(1, 2, 3))
        assert next(stream.frames(file, errors="skip")).offset == 5


def test_a_stream_is_immutable_and_picklable(engine):
    document = {"layouts": {"head": HEADER}, "streams": {"s": SEALED | {"header": "head"}}}
    stream = pickle.loads(pickle.dumps(bl.load(document, engine=engine, check="none").streams["s"]))
    (frame,) = stream.frames(plain(1, 255, 0) + bytes(4))
    assert (repr(frame.header), repr(stream)) == (
        "head(sync=170, id=1, size=2)",
        "<Stream s: 3 packets>",
    )
    with pytest.raises(AttributeError, match="immutable"):
        stream.name = "other"


def test_hundreds_of_packets(engine):
    header = {"fields": {"id": {"width": 16}}}
    packets = {f"p{id}": {"when": {"id": {"min": 2 * id, "max": 2 * id + 2}}} for id in range(300)}
    stream = stream_of({"header": header, "length": 2, "packets": packets}, engine)
    names = [frame.name for frame in stream.frames(struct.pack("<602H", *range(602)))]
    assert names == ["p0", *(f"p{id // 2}" for id in range(600)), None]
