"""Compiles a stream: finds its layouts and the fields that frame it, and reports what can't be."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from bitlayout.compiler import streams_fields as fields
from bitlayout.compiler import streams_frames as frames
from bitlayout.compiler.expressions.terms import Expression
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.sequences.frames import BODY, FOOTER, HEADER, ITEMS
from bitlayout.compiler.sequences.scopes import AlreadyReported
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.compiler.streams_plan import (
    FrameChecksum,
    Layout,
    PacketPlan,
    PacketSelector,
    Part,
    StreamPlan,
)
from bitlayout.compiler.streams_walks import Walks
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.layouts import FieldSchema
from bitlayout.schema.streams import PacketSchema, StreamSchema

if TYPE_CHECKING:
    from bitlayout.compiler.driver import Compiler

_P = ParamSpec("_P")
_R = TypeVar("_R")

_OTHERS = PacketSchema.model_construct(rest=True)


def compile_stream(name: str, schema: StreamSchema, compiler: "Compiler") -> StreamPlan | None:
    """None if the stream or one of its layouts has a fault, which `compiler` then holds."""
    return _StreamCompiler(name, schema, compiler).plan()


class _StreamCompiler:
    def __init__(self, name: str, schema: StreamSchema, compiler: "Compiler") -> None:
        self._name, self._schema, self._compiler = name, schema, compiler
        self._path: KeyPath = ("streams", name)
        self._is_sound = True
        self._parts: dict[Part, Layout | None] = {}
        # The header, as the first field of each layout that is made of a frame's parts.
        self._header: dict[str, FieldSchema] = {}
        # Hundreds of packets may share a few of these.
        self._trims: dict[int | str, Expression] = {}

    def plan(self) -> StreamPlan | None:
        name, schema, path = self._name, self._schema, self._path
        for part in ("preamble", "header", "footer"):
            self._parts[part] = self._layout(schema, part, f"{name}_{part}", path)
        preamble, header, footer = self._parts.values()
        if header and schema.header:
            self._header[HEADER] = frames.part_field(schema.header, header)
        if self._is_sound:
            self._attempt(path, fields.refuse_unfit_parts, schema, self._parts)
        ends = self._attempt(path, self._ends) if self._is_sound else None
        if not self._is_sound:
            # Any field might be in the broken layout, so only the other layouts can be judged.
            for packet_name, packet in schema.packets.items():
                self._contents(packet_name, packet)
            return None
        others = self._others()
        packets = [self._packet(*named, others) for named in schema.packets.items()]
        head = self._head if isinstance(header, SequencePlan) else vars(self).get("_head")
        if not self._is_sound:
            return None
        assert not isinstance(preamble, SequencePlan)
        sound = tuple(filter(None, packets))
        return StreamPlan(name, schema, preamble, header, footer, sound, others, head, ends)

    def _layout(self, holder: object, key: str, name: str, path: KeyPath) -> Layout | None:
        stated = getattr(holder, key)
        layout = (
            None if stated is None else self._compiler.resolve_either(stated, name, (*path, key))
        )
        self._is_sound &= stated is None or layout is not None
        return layout

    def _contents(self, name: str, packet: PacketSchema) -> tuple[Layout | None, Layout | None]:
        path = (*self._path, "packets", name)
        body = self._layout(packet, "body", name, path)
        return body, self._layout(packet, "items", f"{name}_item", path)

    def _attempt(
        self, path: KeyPath, step: Callable[_P, _R], *args: _P.args, **kwargs: _P.kwargs
    ) -> _R | None:
        try:
            return step(*args, **kwargs)
        except BadKey as bad:
            self._compiler.faults.append(Fault((*path, bad.key) if bad.key else path, bad.message))
        except AlreadyReported:
            pass
        self._is_sound = False
        return None

    def _frames(self, packet: str | None = None) -> frames.FrameCompiler:
        own = (*self._path, "packets", packet or "")
        places = {HEADER: (*self._path, "header"), FOOTER: (*self._path, "footer")}
        places |= {BODY: (*own, "body"), ITEMS: (*own, "items")}
        return frames.FrameCompiler(self._compiler, packet or self._name, places)

    @cached_property
    def _head(self) -> SequencePlan:
        return self._frames().compiled(self._header)

    def _ends(self) -> SequencePlan | None:
        stated, footer = self._schema.footer, self._parts["footer"]
        if not any(isinstance(part, SequencePlan) for part in self._parts.values()):
            return None
        own = {FOOTER: frames.part_field(stated, footer)} if stated and footer else {}
        ends = self._frames().compiled(self._header | own)
        frames.name_parts(ends, {HEADER: self._parts["header"], FOOTER: footer})
        fields.refuse_open_ends(ends)
        return ends

    def _walks(self, parts: fields.Parts, name: str | None, packet: PacketSchema) -> Walks:
        return Walks(self._frames(name), parts, packet, self._header, lambda: self._head)

    def _others(self) -> PacketPlan:
        """The stream's own length and checksum, which its packets start from."""
        schema, path, parts = self._schema, self._path, self._parts
        length = checksum = None
        if schema.length is not None:
            walks = self._walks(parts, None, _OTHERS)
            length = self._attempt((*path, "length"), fields.length_of, schema.length, parts, walks)
        elif not (schema.packets or schema.framing):
            self._attempt(path, fields.refuse_no_length)
        if schema.checksum:
            checksum = self._attempt(
                (*path, "checksum"), fields.checksum_of, schema.checksum, parts
            )
        return PacketPlan(None, _OTHERS, length=length, checksum=checksum)

    def _packet(self, name: str, packet: PacketSchema, others: PacketPlan) -> PacketPlan | None:
        path = (*self._path, "packets", name)
        body, item = self._contents(name, packet)
        if packet.body is not None and body is None:
            return None
        parts: fields.Parts = {**self._parts, "body": body}
        walks, length, count = self._walks(parts, name, packet), others.length, None
        selectors: list[PacketSelector] = []
        self._attempt((*path, "body"), fields.refuse_taken_columns, parts)
        for selector, members in (packet.when or {}).items():
            place = (*path, "when", selector)
            found = self._attempt(place, fields.selectors_of, selector, members, parts, walks)
            selectors += found or ()
        if packet.count is not None:
            count = self._attempt((*path, "count"), fields.count_of, packet, parts, walks)
        if packet.length is not None:
            length = self._attempt((*path, "length"), fields.length_of, packet.length, parts, walks)
        checksum = self._checksum((*path, "checksum"), packet, parts, others.checksum)
        plan = PacketPlan(name, packet, tuple(selectors), body, item, count, length, checksum)
        is_walked = isinstance(body, SequencePlan) or isinstance(item, SequencePlan)
        if is_walked and (packet.count is None or count):
            own = frames.contents_fields(plan, packet.body, packet.items)
            contents = self._attempt(path, self._frames(name).compiled, self._header | own)
            frames.name_parts(contents, {BODY: body, ITEMS: item})
            plan = replace(plan, contents=contents)
        has_an_end = self._schema.framing or packet.length or self._schema.length is not None
        self._attempt(path, fields.refuse_unclear_contents, plan, bool(has_an_end))
        if packet.trim is not None:
            plan = replace(plan, trim=self._attempt((*path, "trim"), walks.trim, self._trims))
        return replace(plan, opening=walks.opening)

    def _checksum(
        self,
        path: KeyPath,
        packet: PacketSchema,
        parts: fields.Parts,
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
