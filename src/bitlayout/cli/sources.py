"""Finds what `SOURCE:NAME` stands for."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bitlayout.cli import terminal
from bitlayout.cli.python_sources import compile_python, is_file
from bitlayout.codec.catalog import Catalog
from bitlayout.codec.codec import Codec
from bitlayout.codec.record import binding_for
from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.rules import Check
from bitlayout.compiler.selection import Selection, selection_of
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.errors import LayoutError
from bitlayout.importers.omissions import omissions_of, summary
from bitlayout.importers.registry import importer_of
from bitlayout.importers.sources import UnknownOptionError, compile_source
from bitlayout.schema.models import PlacementSchema
from bitlayout.schema.references import named_layouts
from bitlayout.wording import listed, shown

if TYPE_CHECKING:
    from bitlayout.streams.stream import Stream

LayoutArgument = Annotated[str, typer.Argument(help="SOURCE:NAME, or SOURCE if it has one layout.")]
SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE[:NAME]",
        help="NAME is a layout, register, peripheral, glob or address, or several with commas.",
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option(
        "--option",
        "-O",
        metavar="NAME=VALUE",
        help="For the importer: encoding, top, macros, chars, missing, j1939, columns, "
        "byte_order or bit_order.",
    ),
]


class Found:
    """A source, and `name`, the selection after its colon."""

    def __init__(self, source: str, compiled: Compiled, name: str | None) -> None:
        self.source, self.compiled, self.name = source, compiled, name

    @property
    def files(self) -> list[Path]:
        """Every file that was read, so that no output replaces one."""
        return list(self.compiled.files)

    @property
    def is_c(self) -> bool:
        """Whether it was read from a C header or a program's debugging data."""
        return any(map(_is_c, self.files))

    def part(self, name: str | None) -> "Found":
        """The same source with another selection."""
        return Found(self.source, self.compiled, name)

    def catalog(self, check: Check = "none") -> Catalog:
        return Catalog(self.compiled, check, "auto")

    @cached_property
    def selection(self) -> Selection:
        # The ids of CAN frames have no extent, so none covers another.
        is_can = any(path.suffix.lower() == ".dbc" for path in self.files)
        return selection_of(self.compiled, self.name, cover=not is_can)

    def warn_of_omissions(self) -> None:
        """Says, in a line or two, what the importer left out of what is selected."""
        if not self.compiled.omissions:
            return
        if omissions := omissions_of(self.compiled, self.selection, self.name):
            terminal.warn(summary(omissions, "`bitlayout check`"))

    def entries(self) -> list[PlacementSchema]:
        """The selected part of the map, by address."""
        return self.selection.entries

    @property
    def is_one_layout(self) -> bool:
        return len(self._choices()) == 1

    @property
    def title(self) -> str:
        """What to call the one layout that is selected."""
        return self._only()[0]

    def stream(self, check: Check) -> "Stream | None":
        """The one that is selected, unless the selection is a layout too."""
        streams = self.compiled.streams
        if self.name is None:
            name = next(iter(streams)) if len(streams) == 1 and not self.is_one_layout else None
        else:
            name = self.name if self.name in streams and not self._choices() else None
        return None if name is None else self.catalog(check).streams[name]

    def codec(self, check: Check = "none") -> Codec[Any]:
        """The one layout that is selected. Its messages call it by `title`."""
        return Codec(binding_for(self.plan).cls, check=check)

    def fixed_codec(self, command: str) -> Codec[Any]:
        """The same, for a command that takes no other kind."""
        if isinstance(self.plan, SequencePlan):
            raise LayoutError(
                f"{command} needs a layout of fixed size, and {self.title} is sequential; "
                "`bitlayout decode` reads it"
            )
        return self.codec()

    @cached_property
    def plan(self) -> Plan | SequencePlan:
        """That of the one layout that is selected."""
        title, layout = self._only()
        if layout in self.compiled.sequences:
            return self.compiled.sequences[layout]
        plan = self.compiled.plans[layout]
        return plan if title == layout else replace(plan, name=title)

    def _choices(self) -> list[tuple[str, str]]:
        """The title and the layout's name of each thing selected."""
        if self.selection.is_of_places:
            return [(entry.name, entry.layout) for entry in self.selection.entries]
        passed_over = self.compiled.borrowed if self.name is None else ()
        layouts = [name for name in self.selection.layouts if name not in passed_over]
        if self.name is None and (outermost := self._holder_of_all(layouts)):
            layouts = [outermost]
        return [(layout, layout) for layout in layouts or self.selection.layouts]

    def _holder_of_all(self, names: list[str]) -> str | None:
        """A file format has many layouts, and stands for the sequential one around the rest."""
        if not self.compiled.sequences or self.compiled.streams:
            return None
        layouts = self.compiled.schema.layouts
        nested = {
            inner for name in names for inner in named_layouts(layouts[name]) if inner != name
        }
        outer = [name for name in names if name not in nested]
        return outer[0] if len(outer) == 1 and outer[0] in self.compiled.sequences else None

    def _only(self) -> tuple[str, str]:
        choices, name = self._choices(), self.name
        if len(choices) == 1:
            return choices[0]
        if not choices:
            raise LayoutError(
                f"{name or self.source} is a stream, not a layout; "
                "`bitlayout split` reads it, and so does `decode --file`"
            )
        names = listed(title for title, _ in choices)
        if name is None:
            raise LayoutError(f"{self.source} has several layouts; add :NAME, which is {names}")
        raise LayoutError(
            f"{shown(name)} is ambiguous, with {len(choices)} matches; name one: {names}"
        )


def find(text: str, options: list[str] | None = None, *, whole: bool = False) -> Found:
    """Unless `whole`, an importer may skip what the selection doesn't need."""
    source, name = _split(text)
    if not all("=" in option for option in options or ()):
        raise typer.BadParameter("an option is written NAME=VALUE, as in encoding=utf-8")
    settings = dict(option.split("=", 1) for option in options or ())
    if compiled := compile_python(source, settings):
        return Found(source, compiled, name)
    paths = [source] if is_file(source) else source.split(",")
    only = None if whole or "," in (name or "") else name
    return Found(source, compile_source(paths, settings, only), name)


def find_each(texts: list[str], options: list[str] | None) -> list[Found]:
    """Whole sources, each with those of the options that its importer takes."""
    found, refusals = [], []
    for text in texts:
        own = list(options or ())
        while True:
            try:
                found.append(find(text, own, whole=True))
                break
            except UnknownOptionError as error:
                own = [option for option in own if option.partition("=")[0] != error.name]
                refusals.append(error)
    for refusal in refusals:
        if sum(other.name == refusal.name for other in refusals) == len(texts):
            raise refusal
    return found


def _is_c(path: Path) -> bool:
    with suppress(LayoutError):  # Python has no importer.
        importer = importer_of(path)
        return importer is not None and importer.extra == "c"
    return False


def _split(text: str) -> tuple[str, str | None]:
    """Both a path and a C++ name may hold colons, so the file system decides."""
    cuts = [match.start() for match in re.finditer(r"(?<!^[A-Za-z]):|:(?![\\/])", text)]
    cut = next((cut for cut in [len(text), *cuts] if is_file(text[:cut])), None)
    cut = (cuts or [len(text)])[0] if cut is None else cut
    return text[:cut], text[cut + 1 :] or None
