import random

import pytest
from hypothesis import given, settings
from support import ENGINES, draws, needs_native
from support.random_layouts import random_layout, randoms
from support.streams import RandomProtocol, chunked, damaged, events, stream_of

import bitlayout as bl

pytestmark = pytest.mark.filterwarnings("ignore:.*no checksum")


@settings(max_examples=draws(60))
@given(randoms)
def test_good_frames_are_read_tabled_and_packed_again(rng):
    protocol = RandomProtocol(rng)
    made = [protocol.frame() for _ in range(20)]
    data = protocol.preamble + b"".join(frame for _, frame, *_ in made)
    for engine in ENGINES:
        stream = stream_of(protocol.keys, engine)
        frames = list(stream.frames(data))
        assert made == [
            (f.name, bytes(f), f.body and f.body.value, [item.v for item in f.items], f.rest)
            for f in frames
        ]
        for f in frames:
            parts = {"header": f.header, "items": f.items, "rest": f.rest, "footer": f.footer}
            assert stream.pack(f.name, f.body, **parts) == bytes(f)
        tables = stream.split(data)
        rows = {
            row["frame.offset"]: (name, row.get("value"), row.get("frame.items", []), row.get("frame.rest", b""))
            for name, table in [*tables.items(), (None, tables.others)]
            for row in table.to_pylist()
        }  # fmt: skip
        assert rows == {f.offset: (m[0], *m[2:]) for f, m in zip(frames, made, strict=True)}


@settings(max_examples=draws(120))
@given(randoms)
def test_damage_is_accounted_for_alike_by_each_engine_and_in_any_chunks(rng):
    protocol = RandomProtocol(rng)
    data = protocol.preamble + damaged(rng, [protocol.frame()[1] for _ in range(20)])[0]
    check = rng.choice(["declared", "declared", "strict", "none"])
    streams = [stream_of(protocol.keys, engine, check) for engine in ENGINES]
    found, reasons = events(streams[0], data)
    for stream in streams:
        assert events(stream, chunked(rng, data)) == (found, reasons)
    ends = [len(protocol.preamble), *(offset + size for _, offset, size in found)]
    assert [*(offset for _, offset, _ in found), len(data)] == ends
    assert "bad bad" not in " ".join(str(name) for name, _, _ in found)

    bad = [(offset, size) for name, offset, size in found if name == "bad"]
    rejects = streams[0].split(data, errors="skip").rejects.to_pylist()
    assert [tuple(row.values()) for row in rejects] == [(*b, r) for b, r in zip(bad, reasons, strict=True)]  # fmt: skip
    for stream in streams if bad else ():
        given = []
        with pytest.raises(bl.DecodeError) as caught:
            given.extend(stream.frames(chunked(rng, data)))
        # A frame with no checksum is handed out before the next header can show it bad.
        early = [len(bytes(frame)) for frame in given if frame.offset == bad[0][0]]
        assert caught.value.offset - bad[0][0] in (0, *early)


@settings(max_examples=draws(60))
@given(randoms)
def test_with_a_32_bit_crc_the_undamaged_frames_all_come_back(rng):
    protocol = RandomProtocol(rng, algorithms=["CRC-32/ISO-HDLC"])
    frames = [protocol.frame()[1] for _ in range(30)]
    data, intact = damaged(rng, frames)
    stream = stream_of(protocol.keys)
    found = list(stream.frames(protocol.preamble + data, errors="skip"))
    assert {bytes(frame) for frame in found} <= set(frames)
    # A frame that lost its last byte is whole again if the next byte happens to be the same.
    spans = [(frame.offset - len(protocol.preamble), len(bytes(frame))) for frame in found]
    borrowed = {start + size - 1 for start, size in spans if (start, size) not in intact}
    assert {span for span in intact if span[0] not in borrowed} <= set(spans)


def passes(codec, record):
    try:
        codec.unpack(record)
    except bl.DecodeError:
        return False
    return True


def assert_the_framer_passes_what_the_codec_passes(layout, check, records):
    codec = bl.Codec(layout, check=check)
    stream = stream_of({"length": codec.size, "packets": {"p": {"body": layout}}}, check=check)
    found = [bytes(frame) for frame in stream.frames(b"".join(records), errors="skip")]
    assert found == [record for record in records if passes(codec, record)]
    return len(found)


def near_misses(rng, record, count):
    number, size = int.from_bytes(record, "little"), len(record)
    return [(number ^ 1 << rng.randrange(8 * size)).to_bytes(size, "little") for _ in range(count)]


@needs_native
@settings(max_examples=draws(100))
@given(randoms)
def test_the_native_framer_keeps_the_rules_of_any_layout(rng):
    layout = random_layout(rng, constraints=True)
    loose = bl.Codec(layout, check="none")
    records = [loose.pack(), *near_misses(rng, loose.pack(), 30)]
    records += [rng.randbytes(loose.size) for _ in range(10)]
    assert_the_framer_passes_what_the_codec_passes(
        layout, rng.choice(["declared", "strict"]), records
    )


CRC_WORD = {"fields": {"value": {"width": 16}, "crc": {"width": 8, "checksum": "CRC-8/NRSC-5"}}}


@pytest.mark.parametrize(
    "field",
    [
        {"width": 12, "encoding": "bcd", "max": 500},
        {"width": 24, "encoding": "bcd", "max": 700000},
        {"width": 20, "encoding": "gray", "max": 1000},
        {"width": 8, "encoding": "sign_magnitude", "min": 0, "max": 9},
        {"width": 8, "type": "int", "min": -3, "max": 9, "missing": -128},
        {"width": 128, "max": 1 << 100},
        {"width": 200, "const": 12345},
        {"type": "float16", "min": -1.5, "max": 1},
        {"width": 4, "count": 9, "max": 6},
        {"type": CRC_WORD, "count": 2},
        {"type": CRC_WORD, "skip": 3},
    ],
)
def test_each_kind_of_rule(field):
    layout = {"fields": {"kind": {"width": 8}, "a": {**field, "when": {"kind": {"max": 3}}}}}
    records = near_misses(random.Random(0), bl.Codec(layout).pack(), 150)
    assert 0 < assert_the_framer_passes_what_the_codec_passes(layout, "declared", records) < 150
