"""Compiles a stream: finds its layouts and the fields that frame it, and reports what can't be."""

from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from bitlayout.compiler import streams_fields as fields
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.streams_plan import (
    FrameChecksum,
    FrameLength,
    PacketPlan,
    PacketSelector,
    Part,
    StreamPlan,
)
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.streams import PacketSchema, StreamSchema

_P = ParamSpec("_P")
_R = TypeVar("_R")

# Gives the plan of a layout by name or in place. If it can't, it reports why and gives None.
Resolve = Callable[[str | LayoutSchema, str, KeyPath], Plan | None]

_OTHERS = PacketSchema.model_construct(rest=True)


def compile_stream(
    name: str, schema: StreamSchema, resolve: Resolve
) -> tuple[StreamPlan | None, list[Fault]]:
    """The plan, unless the stream or one of its layouts has a fault; and the stream's faults."""
    compiler = _StreamCompiler(name, schema, resolve)
    return compiler.plan(), compiler.faults


class _StreamCompiler:
    def __init__(self, name: str, schema: StreamSchema, resolve: Resolve) -> None:
        self.faults: list[Fault] = []
        self._name, self._schema, self._resolve = name, schema, resolve
        self._path: KeyPath = ("streams", name)
        self._broken_layouts = 0

    def plan(self) -> StreamPlan | None:
        name, schema, path = self._name, self._schema, self._path
        preamble = self._layout(schema.preamble, f"{name}_preamble", (*path, "preamble"))
        header = self._layout(schema.header, f"{name}_header", (*path, "header"))
        footer = self._layout(schema.footer, f"{name}_footer", (*path, "footer"))
        if self._broken_layouts:
            # Any field might be in the broken layout, so only the other layouts can be judged.
            for packet_name, packet in schema.packets.items():
                self._contents(packet_name, packet)
            return None
        if preamble and schema.framing == "datagram":
            self.faults.append(Fault((*path, "preamble"), "datagrams have no preamble; drop it"))
        shared: dict[Part, Plan | None] = {"preamble": preamble, "header": header, "footer": footer}
        others = self._others(shared)
        packets = [self._packet(*named, shared, others) for named in schema.packets.items()]
        if self.faults or self._broken_layouts:
            return None
        return StreamPlan(
            name, schema, preamble, header, footer, tuple(filter(None, packets)), others
        )

    def _layout(self, layout: str | LayoutSchema | None, name: str, path: KeyPath) -> Plan | None:
        if layout is None:
            return None
        plan = self._resolve(layout, name, path)
        if plan is None:
            self._broken_layouts += 1
        return plan

    def _contents(self, name: str, packet: PacketSchema) -> tuple[Plan | None, Plan | None]:
        path = (*self._path, "packets", name)
        body = self._layout(packet.body, name, (*path, "body"))
        return body, self._layout(packet.items, f"{name}_item", (*path, "items"))

    def _attempt(
        self, path: KeyPath, step: Callable[_P, _R], *args: _P.args, **kwargs: _P.kwargs
    ) -> _R | None:
        try:
            return step(*args, **kwargs)
        except BadKey as bad:
            self.faults.append(Fault((*path, bad.key) if bad.key else path, bad.message))
            return None

    def _others(self, parts: Mapping[Part, Plan | None]) -> PacketPlan:
        """The stream's own length and checksum, which its packets start from."""
        schema, path = self._schema, self._path
        length = checksum = None
        if schema.length is not None:
            length = self._attempt((*path, "length"), fields.length_of, schema.length, parts)
        elif not (schema.packets or schema.framing):
            message = (
                "'length' is missing; write it as in length: {field: size, add: 4}, or as a number "
                "of bytes; or give the stream a 'framing'"
            )
            self.faults.append(Fault(path, message))
        if schema.checksum:
            checksum = self._attempt(
                (*path, "checksum"), fields.checksum_of, schema.checksum, parts
            )
        return PacketPlan(None, _OTHERS, (), None, None, None, length, checksum)

    def _packet(
        self, name: str, packet: PacketSchema, shared: fields.Parts, others: PacketPlan
    ) -> PacketPlan | None:
        path = (*self._path, "packets", name)
        body, item = self._contents(name, packet)
        if packet.body is not None and body is None:
            return None
        parts: fields.Parts = {**shared, "body": body}
        self._attempt((*path, "body"), fields.refuse_taken_columns, parts)
        selectors: list[PacketSelector] = []
        for selector, members in (packet.when or {}).items():
            place = (*path, "when", selector)
            selectors += self._attempt(place, fields.selectors_of, selector, members, parts) or ()
        count = None
        if packet.count is not None:
            count = self._attempt((*path, "count"), fields.count_of, packet, parts)
        length: FrameLength | None = others.length
        if packet.length is not None:
            length = self._attempt((*path, "length"), fields.length_of, packet.length, parts)
        elif self._schema.length is None and self._schema.framing is None:
            self._attempt(path, fields.require_an_end, packet)
        checksum = self._checksum((*path, "checksum"), packet, parts, others.checksum)
        return PacketPlan(name, packet, tuple(selectors), body, item, count, length, checksum)

    def _checksum(
        self,
        path: KeyPath,
        packet: PacketSchema,
        parts: Mapping[Part, Plan | None],
        inherited: FrameChecksum | None,
    ) -> FrameChecksum | None:
        if packet.checksum is None:
            return inherited
        base = self._schema.checksum
        if packet.checksum is False or (base and inherited is None):  # Its fault is reported.
            return None
        stated: dict[str, Any] = {key: value for key, value in packet.checksum if value is not None}
        merged = base.model_copy(update=stated) if base else packet.checksum
        return self._attempt(path, fields.checksum_of, merged, parts)
