"""What the importers of register descriptions share."""

from bitlayout.compiler.patterns import ones
from bitlayout.importers.imported import Keys
from bitlayout.schema.access import WRITE_EFFECTS
from bitlayout.schema.literals import parse_bit_range


def separate_write_only(fields: Keys) -> None:
    """Where bits mean something else when written, that meaning is the view `write`."""
    written = [keys for keys in fields.values() if keys.get("access") in ("wo", *WRITE_EFFECTS)]
    if not written:
        return
    read_only = 0
    for keys in fields.values():
        if keys.get("access") in ("ro", "rc"):
            read_only |= _mask(keys["at"])
    for keys in written:
        if _mask(keys["at"]) & read_only:
            keys["view"] = "write"


def with_bits(number: int, value: int, shift: int, width: int) -> int:
    """`number`, with the low `width` bits of `value` put in at `shift`."""
    mask = ones(width) << shift
    return (number & ~mask) | ((value << shift) & mask)


def _mask(at: int | str) -> int:
    low, high = (at, at) if isinstance(at, int) else parse_bit_range(at)
    return ones(high - low + 1) << low
