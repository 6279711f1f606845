"""What the stored samples of 9bdbe46 mean, in public names. This runs on that release too."""

import random
from collections.abc import Mapping
from contextlib import suppress

import bitlayout as bl
from support import ROOT

FOLDER = ROOT / "tests/compatibility/9bdbe46"
REPORTS = [
    {"minute": 45, "celsius": -2.5, "depth": 6.0, "wind": None, "site": "é", "host": 0x7F000001},
    {"kind": "STORM", "gust": 3, "angle": 9, "mirror": 1, "drift": -7, "site": "ab", "note": "=1", "serial": 2**71},
]  # fmt: skip


def meaning(value):
    """Plain data, which is the same in every version that reads `value` rightly."""
    match value:
        case bl.Record():
            return [bytes(value).hex(), {name: meaning(value[name]) for name in dir(value) if name[0] != "_"}]  # fmt: skip
        case bl.Codec():
            return _of_codec(value)
        case bl.Catalog():
            return [meaning(dict(value)), meaning(value.map), meaning(dict(value.streams)), meaning(value.warnings)]  # fmt: skip
        case bl.Placement():
            return [value.name, value.address, value.extended, value.mask, value.codec.size]
        case bl.Stream():
            return meaning(list(value.frames(FOLDER / "capture.bin", errors="skip")))
        case bl.Frame():
            parts = value.header, value.body, value.items, value.rest, value.footer
            return [value.name, value.offset, bytes(value).hex(), meaning(parts)]
        case bl.Tables():
            tables = {**value, "(others)": value.others, "(rejects)": value.rejects}
            return {name: meaning(table.to_pylist()) for name, table in tables.items()}
        case bl.DocumentSchema():
            return meaning(bl.load(value))
        case bl.LayoutSchema():
            return meaning(bl.Codec(value))
        case bl.BitField():
            return f"BitField(start={value.start}, width={value.width})"
        case bl.Problem():
            return [value.path, value.message, value.file, value.line]
        case bl.SchemaError():
            return [str(value), meaning(value.problems)]
        case bl.DecodeError():
            return [str(value), value.field, value.row, value.offset]
        case Exception():
            return [str(value), [kind.__name__ for kind in (KeyError, AttributeError, TypeError, bl.EncodeError) if isinstance(value, kind)]]  # fmt: skip
        case Mapping():
            return {name: meaning(item) for name, item in value.items()}
        case list() | tuple():
            return [meaning(item) for item in value]
    return repr(value)


def _of_codec(codec):
    """A new record, and what random bytes read as."""
    loose, rng, new = bl.Codec(codec.schema, check="none"), random.Random(1), None
    with suppress(bl.EncodeError):
        new = codec.unpack(codec.pack())
    records = [loose.unpack(rng.randbytes(codec.size)) for _ in range(2)]
    broken = [sorted(problem.path for problem in codec.violations(record)) for record in records if type(record) is type(new)]  # fmt: skip
    return [meaning(new), meaning(records), broken]
