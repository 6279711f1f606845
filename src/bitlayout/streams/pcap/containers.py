"""The streams that frame each kind of file."""

from enum import IntEnum
from typing import Any, Literal, NamedTuple

from bitlayout.compiler.streams_plan import StreamPlan

Order = Literal["little", "big"]
Keys = dict[str, Any]

ORDERS: tuple[Order, ...] = ("little", "big")
_PCAP_MAGICS = {0xA1B2C3D4: 10**6, 0xA1B23C4D: 10**9}
_SECTION_MAGIC = 0x1A2B3C4D
# What may come before a section's first packet: interfaces, names, secrets and custom blocks.
_OPENING_TYPES = (1, 4, 9, 10, 0xBAD, 0x40000BAD)
_WORD, _HALF = {"width": 32}, {"width": 16}
_MOST_BLOCK_BYTES = 1 << 24


class Classic(NamedTuple):
    """What a pcap file's header says."""

    order: Order
    ticks_per_second: int
    link_type: int


class Block(IntEnum):
    """The types of pcapng block that bear on packets. A frame's kind is its index in `BLOCKS`."""

    PACKET = 6
    SIMPLE_PACKET = 3
    OLD_PACKET = 2
    INTERFACE = 1
    SECTION = 0x0A0D0D0A
    ANY_OTHER = 0


# The last two are of the other byte order: a section's first block, and the one after it.
BLOCKS = (*Block, Block.SECTION, Block.ANY_OTHER)
SWAPPED_SECTION = len(Block)

_AFTER_THE_INTERFACE = dict.fromkeys(("time_high", "time_low", "captured", "original"), _WORD)
_BLOCK_FIELDS: dict[Block, Keys] = {
    Block.PACKET: {"interface": _WORD, **_AFTER_THE_INTERFACE},
    Block.SIMPLE_PACKET: {"original": _WORD},
    Block.OLD_PACKET: {"interface": _HALF, "drops": _HALF, **_AFTER_THE_INTERFACE},
    Block.INTERFACE: {"link_type": _HALF, "reserved": _HALF, "snapshot_length": _WORD},
    Block.SECTION: {"magic": _WORD, "major_version": {"width": 16, "const": 1}},
    Block.ANY_OTHER: {},
}


def classic_header(start: bytes) -> Classic | None:
    for order in ORDERS:
        if ticks := _PCAP_MAGICS.get(int.from_bytes(start[:4], order)):
            return Classic(order, ticks, int.from_bytes(start[20:24], order) & 0xFFFF)
    return None


def pcapng_order(start: bytes) -> Order | None:
    """Of a file's first section."""
    if int.from_bytes(start[:4]) != Block.SECTION:
        return None
    return "big" if int.from_bytes(start[8:12]) == _SECTION_MAGIC else "little"


def other_than(order: Order) -> Order:
    return "big" if order == "little" else "little"


def classic_document(declared: StreamPlan, order: Order) -> Keys:
    """It has the declared packets, which tell a hunt where an Ethernet record really starts."""
    layouts = {plan.name: plan.schema for plan in declared.named_layouts}
    header = str(declared.schema.header)
    layouts[header] = layouts[header].model_copy(update=_orders(order))
    stream = declared.schema.model_copy(update={"preamble": None})
    return {"layouts": layouts, "streams": {declared.name: stream}}


def bare_classic_document(declared: StreamPlan, order: Order) -> Keys:
    """It has just the records' headers."""
    document = classic_document(declared, order)
    stream = document["streams"][declared.name].model_copy(update={"packets": {}})
    return document | {"streams": {declared.name: stream}}


def pcapng_document(declared: StreamPlan, order: Order) -> Keys:
    """No stream takes both orders: three bytes off, a small block passes for one of the other."""
    header = {**_orders(order), "fields": {"type": _WORD}}
    packets = {block.name: _packet(block, order) for block in Block}
    packets["SWAPPED_SECTION"] = _packet(Block.SECTION, other_than(order))
    # A block counts only if a known one follows it.
    swapped = [int.from_bytes(type.to_bytes(4), "little") for type in _OPENING_TYPES]
    following = _packet(Block.ANY_OTHER, other_than(order))
    packets["SWAPPED_OPENING"] = following | {"when": {"type": swapped}}
    return {"streams": {declared.name: {"header": header, "packets": packets}}}


def _orders(order: Order) -> Keys:
    return {"byte_order": order, "bit_order": "msb0" if order == "big" else "lsb0"}


def _packet(block: Block, order: Order) -> Keys:
    when: Keys = {"type": int(block)}
    if block is Block.SECTION:
        when["magic"] = _SECTION_MAGIC
    elif block is Block.ANY_OTHER:
        # A damaged block of a known type must be bad, and not pass for an unknown one.
        unknown = [4, 5, {"min": 7, "max": Block.SECTION - 1}, {"min": Block.SECTION + 1}]
        when = {"type": unknown}
    fields = {
        "length": {"width": 32, "min": 12, "max": _MOST_BLOCK_BYTES},
        **_BLOCK_FIELDS[block],
        "contents": {"type": "bytes", "size": "remaining() - 4"},
        "closing_length": _WORD,
    }
    rules = {"closing_length == length": "a block ends with its length"}
    if "captured" in fields:
        rules["captured <= len(contents)"] = "a block holds its packet"
    body = {"sequential": True, **_orders(order), "requires": rules, "fields": fields}
    return {"when": when, "length": {"field": "length"}, "body": body}
