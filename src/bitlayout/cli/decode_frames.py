"""What `decode` does with a stream: a line for each frame, as it arrives."""

import json
import re
from collections.abc import Generator, Iterable, Iterator
from enum import Enum
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from bitlayout.adapters.plain_data import to_plain
from bitlayout.captures.tables import Reject
from bitlayout.cli import terminal
from bitlayout.cli.capture_input import capture_input
from bitlayout.codec.codec import Codec
from bitlayout.codec.record import Record
from bitlayout.compiler.display import displayed
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.streams_plan import column_name
from bitlayout.errors import DecodeError
from bitlayout.outputs.files import output_file
from bitlayout.sequences.binding import view_of
from bitlayout.streams.frame import Frame
from bitlayout.streams.stream import Stream
from bitlayout.wording import counted, printable

SKIP_ADVICE = "; --errors skip goes on past what is bad"
_ONE_WORD = re.compile(r"[\w.:+-]+")


def frames_in(stream: Stream, source: Path | bytes, skips: bool) -> Generator[Frame, None, None]:
    """Each reject is a warning."""
    errors: Any = _warn_of if skips else "raise"
    if isinstance(source, bytes):
        yield from stream.frames(source, errors=errors)
        return
    with capture_input(source) as capture:
        try:
            yield from stream.frames(capture, errors=errors)
        except DecodeError as error:
            if reject := capture.cut_by_interrupt(error):
                _warn_of(reject)
                return
            can_skip = not skips and (error.offset or not stream.preamble)
            raise DecodeError(f"{source}: {error}{SKIP_ADVICE if can_skip else ''}") from None


def _warn_of(reject: Reject) -> None:
    size = counted(reject.size, "byte")
    terminal.warn(f"offset {reject.offset}: skipped {size}: {reject.reason}")


class FramePrinter:
    def __init__(self, stream: Stream, as_json: bool, labels: bool) -> None:
        self._as_json, self._labels = as_json, labels
        self._codec_of = cache(lambda cls: Codec(cls, check="none"))
        # These say nothing about a frame that is good.
        self._unshown = {
            column_name(part, name)
            for part, layout in stream.plan.parts.items()
            if layout
            for name, field in layout.schema.fields.items()
            if field.const is not None
        }
        packets = (*stream.plan.packets, stream.plan.others)
        self._unshown |= {one.checksum.field.column for one in packets if one.checksum}

    def write(
        self, frames: Iterable[Frame], count: int | None, output: Path | None, inputs: list[Path]
    ) -> None:
        with output_file(output, inputs) as target:
            for frame in islice(frames, count):
                parts = self._parts(frame)
                line = json.dumps(parts) if self._as_json else printable(self._line(parts))
                target.write(f"{line}\n".encode())
                target.flush()

    def _parts(self, frame: Frame) -> dict[str, Any]:
        parts = {
            "header": frame.header,
            "body": frame.body,
            "items": frame.items,
            "rest": frame.rest,
            "footer": frame.footer,
        }
        plain = {name: self._plain(part) for name, part in parts.items()}
        return {"packet": frame.name, "offset": frame.offset, **plain}

    def _plain(self, value: Any, field: FieldPlan | None = None) -> Any:
        plan = field and field.inner
        if isinstance(value, Record):
            if view := view_of(value):
                return {name: self._plain(one, own) for name, one, own in view.shown_fields()}
            codec = self._codec_of(type(value))
            value, plan = codec.unpack_dict(bytes(value)), codec.plan
        if isinstance(value, dict):
            fields = plan.fields if plan else {}
            return {name: self._plain(one, fields.get(name)) for name, one in value.items()}
        if isinstance(value, tuple):
            return [self._plain(one, field) for one in value]
        if isinstance(value, DecodeError):
            raise value
        is_for_people = not (self._as_json or value is None or isinstance(value, Enum))
        if field and is_for_people and (text := displayed(field, value)):
            return text
        return value.value if isinstance(value, Enum) and not self._labels else to_plain(value)

    def _line(self, parts: dict[str, Any]) -> str:
        """With the names that `encode` takes."""
        named = list(_dotted("", parts["body"] or {}))
        items = [next(iter(item.values())) if len(item) == 1 else item for item in parts["items"]]
        extras = {"frame.items": items, "frame.rest": parts["rest"]}
        named += [(name, value) for name, value in extras.items() if value]
        for part in ("header", "footer"):
            fields = _dotted(f"{part}.", parts[part] or {})
            named += [(name, value) for name, value in fields if name not in self._unshown]
        words = [f"{name}={_word(value)}" for name, value in named]
        return " ".join([f"{parts['offset']}:", parts["packet"] or "(other)", *words])


def _dotted(prefix: str, values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _dotted(f"{prefix}{name}.", value)
        else:
            yield prefix + name, value


def _word(value: Any) -> str:
    if isinstance(value, str) and _ONE_WORD.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False)
