"""Damage costs only the damaged frames, even where no checksum shows it."""

import random
import struct
from itertools import accumulate

import pytest
from support import ENGINES, draws
from support.streams import PLAIN, SEALED, SYNC, chunked, events, plain, sealed, stream_of

import bitlayout as bl

pytestmark = pytest.mark.filterwarnings("ignore:.*no checksum")

SIZES = {11: 65, 394: 70, 1216: 158}


def space_packet(rng, apid, count):
    """Telemetry is mostly small numbers and zeros, which pass for headers far more than noise."""
    words = (rng.getrandbits(rng.choice([0, 4, 9, 16, 16])) for _ in range(SIZES[apid]))
    payload = b"".join(word.to_bytes(2) for word in words)[: SIZES[apid]]
    return struct.pack(">HHH", 0x800 | apid, 0xC000 | count, len(payload) - 1) + payload


def telemetry(count=1200):
    rng = random.Random(0)
    return [space_packet(rng, rng.choice(list(SIZES)), number) for number in range(count)]


def declared(engine="auto", apids=SIZES):
    """As XTCE has it: the header has no constant, and each packet may have a rest."""
    fields = {"flags": {"width": 5}, "apid": {"width": 11}, "count": {"width": 16}, "n": {"width": 16}}  # fmt: skip
    packets = {
        f"p{apid}": {"when": {"flags": 1, "apid": apid}, "body": {"fields": {"data": {"type": "bytes", "width": 8 * SIZES[apid]}}}, "rest": True}
        for apid in apids
    }  # fmt: skip
    header = {"byte_order": "big", "bit_order": "msb0", "fields": fields}
    return stream_of({"header": header, "length": "n + 7", "packets": packets}, engine)


def bare(engine="auto"):
    return bl.load("ccsds", engine=engine).streams["packets"]


def harmed(rng, packet):
    packet, place = bytearray(packet), rng.randrange(1, len(packet))
    match rng.randrange(5):
        case 0:
            del packet[place:]
        case 1:
            del packet[:place]
        case 2:
            del packet[place : place + 3]
        case 3:
            packet[place:place] = rng.randbytes(rng.randint(1, 20))
        case _:
            packet[rng.choice([4, 5])] ^= 1 << rng.randrange(8)
    return bytes(packet)


def losses(stream, packets):
    """How many good packets each of 100 captures loses, where one packet is damaged."""
    rng, lost = random.Random(1), []
    for _ in range(100):
        index = rng.randrange(len(packets) - 1)
        capture = [*packets[:index], harmed(rng, packets[index]), *packets[index + 1 :]]
        good = set(zip(accumulate(map(len, capture), initial=0), capture, strict=False))
        frames = stream.frames(b"".join(capture), errors="skip")
        missed = good - {(frame.offset, bytes(frame)) for frame in frames}
        lost.append(sum(packet is not capture[index] for _, packet in missed))
    return lost


def test_declared_kinds_lose_at_most_three_packets():
    assert max(losses(declared(), telemetry())) <= 3


def test_a_bare_stream_seldom_loses_more():
    assert sum(lost > 3 for lost in losses(bare(), telemetry())) <= 25


def test_a_cut_is_never_silent():
    packets, stream = telemetry(), declared()
    for index in (100, 101, 115, 137):
        before, after = b"".join(packets[:index]), b"".join(packets[index + 1 :])
        # A cut by just the size of the next packets leaves a capture that is good in every way.
        unseen = {len(packets[index]) - n for n in accumulate(map(len, packets[index + 1 :]))}
        for size in set(range(1, len(packets[index]))) - unseen:
            with pytest.raises(bl.DecodeError):
                list(stream.frames(before + packets[index][:size] + after))


def packets_of(data):
    start = 0
    while start < len(data):
        size = 7 + int.from_bytes(data[start + 4 : start + 6])
        yield data[start : start + size]
        start += size


@pytest.mark.parametrize("name", ["jpss1.dat", "idex.bin", "europa_ecm_raw2.bin"])
def test_the_same_on_real_captures(name, corpus):
    packets = list(packets_of((corpus / "streams" / name).read_bytes()))[:2000]
    assert sum(lost > 3 for lost in losses(bare(), packets)) <= 25


def test_jpss_with_its_xtce(corpus):
    stream = bl.load(corpus / "streams/jpss1_xtce.xml").streams["packets"]
    packets = list(packets_of((corpus / "streams/jpss1.dat").read_bytes()))
    assert max(losses(stream, packets[:2000])) <= 3
    capture = b"".join([*packets[:100], packets[100][:45], *packets[101:]])
    with pytest.raises(bl.DecodeError):
        stream.split(capture)
    tables = stream.split(capture, errors="skip")
    assert (len(tables["JPSS_ATT_EPHEM"]), len(tables.others)) == (7199, 0)
    assert tables.rejects.select(["offset", "size"]).to_pylist() == [{"offset": 7100, "size": 45}]


@pytest.mark.parametrize("make", [bare, declared, lambda engine: declared(engine, [11])])
def test_each_engine_and_any_chunks_give_the_same(make):
    streams, packets = [make(engine) for engine in ENGINES], telemetry(24)
    for rng in map(random.Random, range(draws(12))):
        capture = [harmed(rng, one) if rng.random() < 0.1 else one for one in packets]
        capture.insert(rng.randrange(24), bytes(rng.choice([0, 6, 20])))
        data = b"".join(capture)
        wanted = events(streams[0], data)
        assert events(streams[0], chunked(rng, data)) == wanted
        assert events(streams[-1], [data[:900], data[900:]]) == wanted


def test_under_skip_a_frame_waits_for_the_next_header_and_under_raise_it_does_not(engine):
    stream = stream_of(PLAIN, engine)
    skipping, raising = stream.decoder(errors="skip"), stream.decoder()
    assert (len(skipping.feed(plain(1, 2, 3))), len(raising.feed(plain(1, 2, 3)))) == (0, 1)
    assert (len(skipping.feed(plain(3, 1)[:3])), len(raising.feed(plain(3, 1)[:3]))) == (1, 0)
    found, reasons = events(stream, plain(3, 1, 2, 3)[:-1] + plain(1, 2, 3) * 2)
    assert found == [("bad", 0, 5), ("point", 5, 5), ("point", 10, 5)]
    assert reasons == ["note has no checksum, and no good header follows it"]


def test_an_other_swallows_no_run_of_declared_frames(engine):
    stream, point = stream_of(PLAIN, engine), plain(1, 2, 3)
    assert events(stream, plain(9, *point * 2))[0] == [("bad", 0, 3), ("point", 3, 5), ("point", 8, 5)]  # fmt: skip
    with pytest.raises(bl.DecodeError, match=r"offset 0: .* good frames start within it"):
        list(stream.frames(plain(9, *point * 2)))
    # An other may quote one frame, and a declared packet may carry any number.
    assert events(stream, plain(9, *point) + plain(3, *point * 3))[0] == [(None, 0, 8), ("note", 8, 18)]  # fmt: skip


def test_nor_a_frame_whose_checksum_passes(engine):
    packets = {"note": SEALED["packets"]["note"] | {"checksum": SEALED["checksum"]}}
    stream = stream_of(SEALED, engine, checksum=None, packets=packets)
    found, _ = events(stream, bytes([SYNC, 9, 4]) + sealed(3, 1) + sealed(3, 2))
    assert found == [("bad", 0, 3), ("note", 3, 8), ("note", 11, 8)]


def test_others_come_back_where_declared_packets_are_rare():
    packets = [packet for packet in telemetry() if packet[1] != 11]
    capture = b"".join([*packets[:9], packets[9][:-5], *packets[10:]])
    keys = {"header": "primary_header", "length": "data_length + 6", "packets": {"p": {"when": {"apid": 11}}}}  # fmt: skip
    stream = bl.load({"include": ["ccsds"], "streams": {"s": keys}}).streams["s"]
    assert len(list(stream.frames(capture, errors="skip"))) >= len(packets) - 3


@pytest.mark.parametrize("fill", [7, 13, 70, 1500])
def test_zero_fill_is_no_packet(fill, engine):
    packets = telemetry(4)
    capture = b"".join(packet + bytes(fill) for packet in packets)
    found, reasons = events(bare(engine), capture)
    wanted = [one for packet in packets for one in (("packet", len(packet)), ("bad", fill))]
    assert [(name, size) for name, _, size in found] == wanted
    assert set(reasons) == {"zero fill, which is no packet"}


def test_but_zeros_are_a_frame_where_they_can_mean_one(engine):
    only_a_length = {"header": {"fields": {"n": {"width": 16}}}, "length": "n + 2"}
    assert events(stream_of(only_a_length, engine), bytes(4))[0] == [(None, 0, 2), (None, 2, 2)]
    header = {"fields": {"id": {"width": 8}, "n": {"width": 8}}}
    stream = stream_of(only_a_length, engine, header=header, packets={"nop": {"when": {"id": 0}}})
    assert events(stream, bytes(4))[0] == [("nop", 0, 2), ("nop", 2, 2)]
