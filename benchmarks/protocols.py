"""Four messages of varying size, each declared for bitlayout and for construct, with one sample."""

from typing import Any, NamedTuple

import construct as c

import bitlayout as bl

LITTLE = {"sequential": True}
BIG = {"sequential": True, "byte_order": "big", "bit_order": "msb0"}


class Protocol(NamedTuple):
    name: str
    codec: bl.Codec[Any]
    # The data alone: lengths and counts are left for packing to work out.
    given: dict[str, Any]
    # Compiled, and with its own lengths and counts worked out too.
    peer: c.Construct


def _numbers(**widths: int) -> dict[str, Any]:
    return {name: {"width": width} for name, width in widths.items()}


def _top(**layouts: Any) -> bl.Codec[Any]:
    return bl.load({"layouts": layouts})["top"]


def report(options: int = 3) -> Protocol:
    """About 70 bytes: a string, 16 samples, an optional time and three options."""
    option = {
        "tag": {"width": 8, "enum": {"BATTERY": 1, "NOTE": 2}},
        "length": {"width": 8},
        "value": {
            "size": "length",
            "switch": "tag",
            "cases": {"BATTERY": {"width": 16}, "NOTE": "text"},
        },
    }
    top = {
        "has_time": {"type": "bool", "width": 8},
        "name": {"type": "text", "size": {"prefix": 8}},
        "n": {"width": 8},
        "samples": {"type": "int", "width": 16, "count": "n"},
        "time": {"width": 32, "when": {"has_time": True}},
        "options": {"type": "option", "fill": "remaining()"},
    }
    kinds = [
        {"tag": "BATTERY", "value": 3300},
        {"tag": "NOTE", "value": "door open"},
        {"tag": 9, "value": b"\1\2\3"},
    ]
    given = {
        "name": "boiler-room",
        "samples": [300 * index - 2000 for index in range(16)],
        "time": 1_700_000_000,
        "options": [kinds[index % 3] for index in range(options)],
    }
    value = c.Switch(c.this.tag, {1: c.Int16ul, 2: c.GreedyString("utf8")}, c.GreedyBytes)
    peer = c.Struct(
        "has_time" / c.Flag,
        "name" / c.PascalString(c.Byte, "utf8"),
        "samples" / c.PrefixedArray(c.Byte, c.Int16sl),
        "time" / c.If(c.this.has_time, c.Int32ul),
        "options"
        / c.GreedyRange(c.Struct("tag" / c.Byte, "value" / c.Prefixed(c.Byte, value)).compile()),
    )
    codec = _top(option={**LITTLE, "fields": option}, top={**LITTLE, "fields": top})
    return Protocol("report", codec, given, peer.compile())


def dns() -> Protocol:
    """A response with one question and two answers, whose names are not compressed."""
    name = {"labels": {"type": "text", "size": {"prefix": 8}, "until": "len(item) == 0"}}
    question = name | _numbers(kind=16, family=16)
    answer = question | _numbers(ttl=32) | {"data": {"type": "bytes", "size": {"prefix": 16}}}
    top = _numbers(id=16, flags=16, asked=16, answered=16, authorities=16, extras=16) | {
        "questions": {"type": "question", "count": "asked"},
        "answers": {"type": "answer", "count": "answered"},
    }
    asked = {"labels": ["www", "example", "org", ""], "kind": 1, "family": 1}
    answers = [asked | {"ttl": 3600, "data": bytes([192, 0, 2, last])} for last in (1, 2)]
    given = {"id": 0x1234, "flags": 0x8180, "questions": [asked], "answers": answers}
    labels = "labels" / c.RepeatUntil(c.len_(c.obj_) == 0, c.PascalString(c.Byte, "utf8"))
    start = labels, "kind" / c.Int16ub, "family" / c.Int16ub
    data = "data" / c.Prefixed(c.Int16ub, c.GreedyBytes)
    peer = c.Struct(
        "id" / c.Int16ub,
        "flags" / c.Int16ub,
        "asked" / c.Rebuild(c.Int16ub, c.len_(c.this.questions)),
        "answered" / c.Rebuild(c.Int16ub, c.len_(c.this.answers)),
        "authorities" / c.Int16ub,
        "extras" / c.Int16ub,
        "questions" / c.Array(c.this.asked, c.Struct(*start)),
        "answers" / c.Array(c.this.answered, c.Struct(*start, "ttl" / c.Int32ub, data)),
    )
    layouts = {"question": question, "answer": answer, "top": top}
    codec = _top(**{key: {**BIG, "fields": fields} for key, fields in layouts.items()})
    return Protocol("DNS", codec, given, peer.compile())


def usb() -> Protocol:
    """A configuration with two interfaces of two endpoints each."""
    interface = _numbers(number=8, alternate=8, endpoints=8, family=8, kind=8, protocol=8, name=8)
    endpoint = _numbers(address=8, attributes=8, max_packet=16, interval=8)
    body = {"size": "length - 2", "rest": True, "switch": "kind"}
    descriptor = _numbers(length=8, kind=8) | {
        "body": body | {"cases": {4: "interface", 5: "endpoint"}}
    }
    top = {"length": {"width": 8, "const": 9}, "kind": {"width": 8, "const": 2}}
    top |= _numbers(total=16, interfaces=8, number=8, name=8, attributes=8, power=8)
    chain = {"descriptors": {"type": "descriptor", "fill": "total - position()"}}
    one = [
        {"kind": 4, "body": {"number": 0, "endpoints": 2, "family": 8, "kind": 6, "protocol": 80}},
        {"kind": 5, "body": {"address": 0x81, "attributes": 2, "max_packet": 512}},
        {"kind": 5, "body": {"address": 0x02, "attributes": 2, "max_packet": 512}},
    ]
    given = {"interfaces": 2, "number": 1, "attributes": 0x80, "power": 50, "descriptors": 2 * one}
    kinds = {8: c.Byte, 16: c.Int16ul}
    cases = {
        kind: c.Struct(*(name / kinds[keys["width"]] for name, keys in fields.items()))
        for kind, fields in ((4, interface), (5, endpoint))
    }
    inside = c.Struct("kind" / c.Byte, "body" / c.Switch(c.this.kind, cases, c.GreedyBytes))
    chained = c.GreedyRange(c.Prefixed(c.Byte, inside.compile(), includelength=True))
    # The total counts the bytes before it too, so the peer is given it.
    peer = c.Struct(
        "length" / c.Const(9, c.Byte),
        "kind" / c.Const(2, c.Byte),
        "total" / c.Int16ul,
        *(name / c.Byte for name in list(top)[3:]),
        "descriptors" / c.FixedSized(c.this.total - 9, chained),
    )
    codec = _top(
        interface={"fields": interface},
        endpoint={"fields": endpoint},
        descriptor={**LITTLE, "fields": descriptor},
        top={**LITTLE, "fields": top | chain},
    )
    return Protocol("USB", codec, given, peer.compile())


def mqtt() -> Protocol:
    """A PUBLISH whose length takes two bytes."""
    publish = {
        "topic": {"type": "text", "size": {"prefix": 16}},
        "packet_id": {"width": 16, "when": "parent.qos > 0"},
        "payload": {"type": "bytes", "size": "remaining()"},
    }
    top = _numbers(kind=4, dup=1, qos=2, retain=1) | {
        "length": {"encoding": "leb128", "width": 28},
        "body": {"size": "length", "switch": "kind", "cases": {3: "publish"}},
    }
    body = {"topic": "site/7/boiler/temperature", "packet_id": 10, "payload": bytes(range(120))}
    inside = c.Struct(
        "topic" / c.PascalString(c.Int16ub, "utf8"),
        "packet_id" / c.If(c.this._.first & 6, c.Int16ub),
        "payload" / c.GreedyBytes,
    )
    # Bit fields are slow in construct, so it takes the first byte whole.
    chosen = c.Switch(c.this.first >> 4, {3: inside}, c.GreedyBytes)
    peer = c.Struct("first" / c.Byte, "body" / c.Prefixed(c.VarInt, chosen))
    codec = _top(publish={**BIG, "fields": publish}, top={**BIG, "fields": top})
    return Protocol("MQTT", codec, {"kind": 3, "qos": 1, "body": body}, peer.compile())
