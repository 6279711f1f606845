import pickle
import random
import zlib

import pytest
from crccheck.crc import ALLCRCCLASSES, Crc

from bitlayout import checksums

CATALOGUE = [model for model in ALLCRCCLASSES if model.width() <= 64]
IPV4_HEADER = bytes.fromhex("450000730000400040110000c0a80001c0a800c7")


def test_every_name_in_the_catalogue_gives_its_check_value():
    assert len(CATALOGUE) > 100
    for model in CATALOGUE:
        for name in model._names:
            algorithm = checksums.named(name.lower(), model.width())
            assert algorithm.compute(b"123456789") == model.check_result(), name


def test_a_crc_by_parameters_agrees_with_a_bitwise_one():
    chance = random.Random(1)
    for width in range(3, 65):
        poly, init, xor_out = (chance.getrandbits(width) | 1 for _ in range(3))
        reflect_in, reflect_out = chance.random() < 0.5, chance.random() < 0.5
        data = chance.randbytes(chance.randrange(30))
        ours = checksums.crc(width, width=width, poly=poly, init=init, reflect_in=reflect_in, reflect_out=reflect_out, xor_out=xor_out)  # fmt: skip
        assert ours.compute(data) == Crc(width, poly, init, reflect_in, reflect_out, xor_out).calc(data)  # fmt: skip


@pytest.mark.parametrize(
    ("name", "width", "data", "expected"),
    [
        ("sum", 8, b"\xff\x03", 2),
        ("sum", 12, b"\xff\x03", 0x102),
        ("negated_sum", 8, bytes.fromhex("0300300002337A"), 0x1E),  # A line of Intel HEX.
        ("inverted_sum", 8, bytes.fromhex("030003"), 0xF9),  # An S-record.
        ("XOR", 8, b"GPGLL,5300.97914,N,00259.98174,E,125926,A", 0x28),  # NMEA.
        ("internet", 16, bytes.fromhex("0001f203f4f5f6f7"), 0x220D),  # RFC 1071, section 3.
        ("internet", 16, IPV4_HEADER, 0xB861),
        ("internet", 16, b"\x01", 0xFEFF),
        ("fletcher8", 16, bytes.fromhex("0a040000"), 0x340E),  # A u-blox poll for MON-VER.
        ("fletcher16", 16, b"abcdefgh", 0x0627),
        ("CRC-16", 16, b"123456789", 0xBB3D),
        ("CRC-32", 32, IPV4_HEADER, zlib.crc32(IPV4_HEADER)),
    ],
)
def test_known_answers(name, width, data, expected):
    algorithm = checksums.named(name, width)
    assert algorithm.compute(data) == algorithm.compute(memoryview(data)) == expected
    assert pickle.loads(pickle.dumps(algorithm)) in {algorithm}


@pytest.mark.parametrize(
    ("name", "width", "message"),
    [
        ("CRC-16/MODBUZ", 16, "no checksum algorithm 'CRC-16/MODBUZ'; give a CRC by its name"),
        ("CRC-24/Q", 24, "did you mean 'CRC-24Q'"),
        ("CRC-24A", 24, "give a CRC by its name"),
        ("CRC-32K", 32, "give a CRC by its name"),
        ("crc16_modbus", 16, "did you mean 'CRC-16/MODBUS'"),
        ("crc32", 32, "did you mean 'CRC-32'"),
        ("fletcher", 16, "the sums are .* fletcher8 and fletcher16"),
        ("modbus", 8, "CRC-16/MODBUS has 16 bits, but the field has 8"),
        ("fletcher8", 8, "fletcher8 has 16 bits, but the field has 8"),
        ("CRC-82/DARC", 82, "at most 64 bits"),
        ("sum", 65, "at most 64 bits"),
    ],
)  # fmt: skip
def test_a_name_is_refused(name, width, message):
    with pytest.raises(ValueError, match=message):
        checksums.named(name, width)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"width": 2, "poly": 1}, "3 to 64 bits"),
        ({"width": 8, "poly": 0x107}, "without its top bit: 0x7"),
        ({"width": 8, "poly": 0}, "poly is 0"),
        ({"width": 8, "poly": 7, "init": 256}, "init is 256"),
        ({"width": 8, "poly": 7, "xor_out": -1}, "xor_out is -1"),
        ({"width": 7, "poly": 9}, "has 7 bits, but the field has 8"),
    ],
)
def test_parameters_are_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        checksums.crc(8, **parameters)


@pytest.mark.parametrize(
    ("own_bits", "options", "fed"),
    [
        ({2: 0xFF}, {}, "2244"),
        ({2: 0xFF}, {"zeroed": True}, "220044"),
        ({1: 0x0F, 2: 0xFF}, {}, "200044"),
        ({4: 0xFF}, {"prefix": b"\xaa", "suffix": b"\xbb"}, "aa223344bb"),
    ],
)
def test_coverage_leaves_out_the_fields_own_bits(own_bits, options, fed):
    coverage = checksums.cover(checksums.named("CRC-32", 32), 1, 4, own_bits, **options)
    assert coverage.compute(bytes.fromhex("1122334455")) == zlib.crc32(bytes.fromhex(fed))


def test_crc_24q_is_the_one_that_rtcm_uses():
    """The example of message 1005 in RTCM 10403."""
    frame = bytes.fromhex("d300133ed7d30202980edeef34b4bd62ac0941986f33")
    assert checksums.named("crc-24q", 24).compute(frame) == 0x360B98
