"""DLPack tensors, `out` and scalars. Expected bytes come from `struct`."""

import struct

import numpy as np
import pytest
from support import run, written

import bitlayout as bl

LAYOUT = """
layouts:
  job:
    fields:
      op: {width: 8, enum: {COPY: 1, FILL: 2}}
      tag: {type: bytes, width: 8}
      lanes: {width: 8, count: 2}
      gain: {type: float32}
      address: {width: 64}
"""
COLUMNS = {"op": "FILL", "tag": b"t", "lanes": 7, "gain": 1.5, "address": [1, 2**63]}
EXPECTED = b"".join(struct.pack("<BcBBfQ", 2, b"t", 7, 7, 1.5, one) for one in (1, 2**63))


class Tensor:
    """Speaks DLPack and nothing else."""

    def __init__(self, array, device=1):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


class OlderTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.fixture(params=["python", "auto"])
def codec(request, tmp_path):
    return bl.load(written(tmp_path, "job.yaml", LAYOUT), engine=request.param)["job"]


def test_a_scalar_stands_for_a_whole_column(codec):
    assert codec.pack_columns(COLUMNS) == EXPECTED
    assert codec.pack_columns(COLUMNS | {"op": np.uint8(2), "gain": np.array(1.5)}) == EXPECTED
    with pytest.raises(bl.EncodeError, match=r"row 0.*256"):
        codec.pack_columns(COLUMNS | {"op": 256})
    with pytest.raises(bl.EncodeError, match=r"how many records"):
        codec.pack_columns({"op": 1})


def test_out_is_filled_in_place_or_not_at_all(codec):
    ring = bytearray(b"\xee" * 64)
    slots = memoryview(ring)[16:48]
    for out, columns, words in (
        (slots, COLUMNS | {"address": [1, -1]}, "row 1"),
        (ring, COLUMNS, "out must hold 2 records"),
        (bytes(32), COLUMNS, "out: .*read-only"),
    ):
        with pytest.raises(bl.EncodeError, match=words):
            codec.pack_columns(columns, out=out)
    assert ring == b"\xee" * 64
    assert codec.pack_columns(COLUMNS, out=slots) == EXPECTED
    assert ring == b"\xee" * 16 + EXPECTED + b"\xee" * 16
    codec.pack_columns({"op": "COPY"}, base=slots, out=slots)
    assert slots == EXPECTED.replace(b"\x02t", b"\x01t")


@pytest.mark.parametrize("kind", [Tensor, OlderTensor])
def test_tensors_are_buffers_and_columns(kind, codec):
    words, gains = np.zeros((2, 4), np.int32), np.zeros(2, np.float32)
    every_other = np.array([1, 0, 2**63, 0], np.uint64)[::2]
    codec.pack_columns(COLUMNS | {"address": kind(every_other)}, out=kind(words))
    assert words.tobytes() == EXPECTED
    assert codec.unpack_columns(kind(words))["address"].tolist() == [1, 2**63]
    codec.unpack_columns(kind(words), out={"gain": kind(gains)})
    assert gains.tolist() == [1.5, 1.5]
    assert codec.unpack(kind(words[0])).address == 1
    assert [record.address for record in codec.iter_unpack(kind(words))] == [1, 2**63]
    codec.overlay(kind(words), 16).address = 5
    assert words[1, 2:].tolist() == [5, 0]


def test_a_tensor_that_cannot_be_used_says_why(codec):
    on_a_gpu = Tensor(np.zeros(16, np.uint8), device=2)
    with pytest.raises(bl.DecodeError, match=r"not in host memory"):
        codec.unpack_columns(on_a_gpu)
    with pytest.raises(bl.EncodeError, match=r"op: the tensor is not in host memory"):
        codec.pack_columns({"op": on_a_gpu})
    with pytest.raises(bl.EncodeError, match=r"read-only|can't be shared"):
        codec.pack_columns({"op": 1}, out=Tensor(np.frombuffer(bytes(16), np.uint8)))


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("3fc0000007077402 8000000000000000", "9223372036854775808"),
        ("0x3fc0000007077402 0x5", '"address": 5'),
        ("07077402 3fc00000 5 0", '"address": 5'),
        ("7402 5", "all its 16 digits"),
        ("007077402 3fc00000 5 0", "not a 32-bit word"),
        ("3fc0000007077402 00000005", "give one size"),
    ],
)
def test_pasted_words_have_32_or_64_bits(words, printed, tmp_path):
    path = written(tmp_path, "job.yaml", LAYOUT)
    result = run("decode", path, "--format", "json", "--words", *words.split())
    assert printed in result.stdout + result.stderr
