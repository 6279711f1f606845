"""What the stored samples of eda1fb1 were made from. They name this module, so it must not change."""

import hashlib
import random
from typing import Annotated

import bitlayout as bl
from support import ROOT

LAYOUT_FILE = ROOT / "tests/samples/format_1.yaml"


class Reading(bl.Record, byte_order="big", bit_order="msb0"):
    ready: bool = True
    level: Annotated[int, bl.Bits(15, max=1000)] = 0


def valid_records(codec):
    return [
        codec.pack(),
        codec.pack(kind="OFF", volts=25.5, name="=1", imm=-255, pairs=[15, 0]),
        codec.pack(level=-448.0, name="a,;", port=65535, inner={"low": 0}, page=2),
    ]


def fingerprint(catalog, name):
    """A digest of a layout's addresses, and of what it makes of random bytes and of no values."""
    codec, rng = catalog[name], random.Random(name)
    facts = [entry.address for entry in catalog.map if entry.name == name]
    loose = bl.Codec(codec.schema, check="none")
    facts += [loose.pack(), loose.write_value(loose.from_int(0))]
    for _ in range(50):
        record = loose.unpack(rng.randbytes(codec.size))
        broken = [problem.path for problem in codec.violations(record)]
        facts += [loose.unpack_dict(bytes(record)), broken, loose.write_value(record)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
