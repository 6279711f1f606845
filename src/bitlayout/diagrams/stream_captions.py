"""A stream in words, for the commands that list and show it."""

from bitlayout.compiler.plan import Plan
from bitlayout.compiler.streams_plan import (
    FrameChecksum,
    FrameLength,
    Layout,
    PacketPlan,
    StreamPlan,
    size_of,
)
from bitlayout.schema.sets import members_text
from bitlayout.wording import counted


def stream_facts(plan: StreamPlan) -> dict[str, str]:
    """What the stream states, apart from its packets."""
    facts = {
        "framing": plan.schema.framing or "",
        "preamble": _layout(plan.preamble),
        "header": _layout(plan.header),
        "length": _length(plan.others.length),
        "footer": _layout(plan.footer),
        "checksum": _checksum(plan.others.checksum),
    }
    return {key: text for key, text in facts.items() if text}


def packet_rows(plan: StreamPlan) -> list[dict[str, str]]:
    """A row for each packet. Its length and checksum are there only if they are its own."""
    return [_row(packet, plan) for packet in plan.packets]


def _row(packet: PacketPlan, stream: StreamPlan) -> dict[str, str]:
    schema = packet.schema
    when = (f"{name}={members_text(members)}" for name, members in (schema.when or {}).items())
    items = packet.item.name if packet.item else ""
    return {
        "packet": packet.name or "",
        "when": ", ".join(when),
        "body": packet.body.name if packet.body else "",
        "items": f"{items} x {schema.count}" if schema.count else items,
        "size": _size(packet, stream),
        "length": "" if schema.length is None else _length(packet.length),
        "checksum": "" if schema.checksum is None else _checksum(packet.checksum) or "none",
        "description": schema.description or "",
    }


def _size(packet: PacketPlan, stream: StreamPlan) -> str:
    terms = [str(size_of(stream.header) + size_of(packet.body) + size_of(stream.footer))]
    if packet.item:
        terms.append(f"{size_of(packet.item)}n" if isinstance(packet.item, Plan) else "items")
    if packet.schema.rest:
        terms.append("rest")
    text = " + ".join(terms)
    if packet.schema.pad:
        return f"{text}, or less"
    varies = stream.ends or (packet.body and not isinstance(packet.body, Plan))
    return f"{text}, or more" if varies else text


def _layout(layout: Layout | None) -> str:
    or_more = "" if isinstance(layout, Plan) else " or more"
    return f"{layout.name}, {counted(size_of(layout), 'byte')}{or_more}" if layout else ""


def _length(length: FrameLength | None) -> str:
    if length is None:
        return ""
    if length.field is None:
        return counted(length.add, "byte")
    added = f" {'-' if length.add < 0 else '+'} {abs(length.add)}" if length.add else ""
    return f"{length.field.name}{added}"


def _checksum(checksum: FrameChecksum | None) -> str:
    if checksum is None:
        return ""
    words = [f"{checksum.field.name}: {checksum.algorithm.name}"]
    if checksum.start or checksum.stop is not None:
        words.append(f"bytes [{checksum.start}:{'' if checksum.stop is None else checksum.stop}]")
    if checksum.zeroed:
        words.append("zeroed")
    for key, data in (("prefix", checksum.prefix), ("suffix", checksum.suffix)):
        if data:
            words.append(f"{key} {data.hex(' ')}")
    return ", ".join(words)
