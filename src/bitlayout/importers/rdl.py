"""SystemRDL: a layout for each register, and a map entry for each instance."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from systemrdl.compiler import RDLCompiler
from systemrdl.messages import MessagePrinter, RDLCompileError, Severity
from systemrdl.node import AddressableNode, AddrmapNode, FieldNode, MemNode, RegNode

from bitlayout.compiler.groups import without_last_indices
from bitlayout.errors import LayoutError, Problem, SchemaError
from bitlayout.importers.field_access import Effects
from bitlayout.importers.imported import LACKS_A_FIELD, Imported, Keys, Origin, tidy
from bitlayout.importers.registers import separate_write_only, with_bits
from bitlayout.numeric import uint_bit
from bitlayout.readers.source import file_error, read_source
from bitlayout.schema import limits
from bitlayout.wording import listed

_ON_WRITE = {
    "woclr": "w1c",
    "woset": "w1s",
    "wot": "w1t",
    "wzc": "w0c",
    "wzs": "w0s",
    "wzt": "w0t",
    "wclr": "wc",
    "wset": "ws",
    "wuser": "unknown",
}
_ON_READ = {"rclr": "rc", "rset": "rs", "ruser": "change"}
# How far a binary point may be from a field's end.
_MOST_POINT = 512

# SystemRDL's markup. Other brackets, as in `data[i]` or `[7:0]`, are text.
_STYLES = 3  # Bold, italic and underlined.
_STYLE_PAIR = re.compile(r"\[([biu])\]((?:(?!\[\1\]).)*?)\[/\1\]", re.DOTALL)
_TAG = re.compile(
    r"\[((?:color|size)(?==)|/color|/size|/?(?:url|email|img|code|list|quote|p)"
    r"|br|lb|rb|sp|\*|name|instname|index|index_parent)(?:=[^][]*)?\]"
)
_TAG_TEXTS = {"lb": "[", "rb": "]", "quote": '"', "/quote": '"', "*": " - "}
_BREAKING_TAGS = ("br", "sp", "p", "/p", "list", "/list")
_MIRRORED = (
    "counts bits from the top of the register, as SystemRDL says of [low:high]; "
    "PeakRDL's generators put [0:7] in the low byte, so check which your hardware does"
)


class _Messages(MessagePrinter):
    def __init__(self, imported: Imported, path: Path) -> None:
        self.errors: list[Problem] = []
        self._imported, self._path = imported, path

    def print_message(self, severity: Severity, text: str, src_ref: Any) -> None:
        origin = _origin("", src_ref, self._path)
        if severity >= Severity.ERROR and not (self.errors and "aborted due to" in text):
            self.errors.append(origin.problem(text))
        elif severity == Severity.WARNING:
            self._imported.warn(origin, text)


def _origin(name: str, reference: Any, path: Path) -> Origin:
    return Origin(name, getattr(reference, "path", str(path)), getattr(reference, "line", None))


def read(paths: list[Path], top: str | None = None) -> Imported:
    """The files are compiled in order. `top` is an addrmap's name; by default, the last one."""
    imported = Imported(paths, states_access=True)
    messages = _Messages(imported, paths[-1])
    compiler = RDLCompiler(message_printer=messages)
    for path in paths:
        read_source(path)
        with _compiler_errors(messages, path):
            compiled = compiler.compile_file(str(path))
        imported.files += map(Path, compiled.included_files)
    with _compiler_errors(messages, paths[-1]):
        root = compiler.elaborate(top).top
    imported.title = root.inst_name
    _add_registers(imported, root, [("", 0)], paths[-1])
    return imported


@contextmanager
def _compiler_errors(messages: _Messages, path: Path) -> Iterator[None]:
    try:
        yield
    except RDLCompileError as error:
        raise SchemaError(messages.errors or [Problem("", str(error), str(path))]) from None
    except UnicodeDecodeError as error:
        raise file_error(path, f"is not UTF-8 ({error}); save it as UTF-8") from None
    except RecursionError:
        raise file_error(path, limits.TOO_DEEP) from None
    except LayoutError:
        raise
    except Exception as error:  # The compiler fails in ways of its own on some broken files.
        cause = f"{type(error).__name__}: {error}"
        if "CommonToken" in cause:
            cause = "a syntax error"
        message = f"is not valid SystemRDL: the compiler stopped on {cause}"
        raise file_error(path, message) from None


def _add_registers(imported: Imported, node: Any, outer: list[tuple[str, int]], path: Path) -> None:
    """`outer` has the prefix and the address of each instance of what holds `node`."""
    origin = _origin(node.get_path(empty_array_suffix=""), node.inst.inst_src_ref, path)
    imported.require_room(len(outer) * math.prod(node.array_dimensions or ()), origin)
    own = [(one.get_path_segment(), one.address_offset) for one in node.unrolled()]
    instances = [(prefix + name, base + offset) for prefix, base in outer for name, offset in own]
    if isinstance(node, RegNode):
        if node.get_property("regwidth") > limits.INTEGER_BITS:
            imported.warn(origin, f"left out: wider than the limit of {limits.INTEGER_BITS:,} bits")
            return
        layout = imported.add_layout(origin.path, _layout(imported, node, origin), origin)
        for name, address in instances:
            imported.place(name, address, layout, origin)
        return
    children = [child for child in node.children() if isinstance(child, AddressableNode)]
    if isinstance(node, MemNode) and not children:
        imported.note(origin, "left out: a memory with no registers has no layout")
    description = tidy(_plain(node, "desc") or _plain(node, "name"))
    for name, address in instances:
        imported.add_group(without_last_indices(name), address, description)
    for child in children:
        _add_registers(
            imported, child, [(f"{name}.", address) for name, address in instances], path
        )


def _layout(imported: Imported, register: Any, origin: Origin) -> Keys:
    width, space = register.get_property("regwidth"), register.owning_addrmap
    nodes = list(register.fields())
    msb0 = space.get_property("msb0") or any(node.msb < node.lsb for node in nodes)
    is_implied = msb0 and not space.get_property("msb0")
    if is_implied and any(node.low != width - 1 - node.high for node in nodes):
        imported.warn(origin, _MIRRORED)
    reset = _reset(imported, register, origin, msb0=msb0)
    fields: Keys = {}
    lost: list[Origin] = []
    for node in nodes:
        if _own_properties(node).get("is_reserved"):  # It only holds a part of the reset.
            continue
        here = origin.of(node.inst_name, getattr(node.inst.inst_src_ref, "line", None))
        with imported.leaving_out(here, lost=lost):
            imported.add_field(fields, node.inst_name, _field(imported, node, here), here)
    separate_write_only(fields)
    keys = dict(LACKS_A_FIELD) if lost else {}
    if (access_width := register.get_property("accesswidth")) < width:
        keys["access_width"] = access_width
    if _is_big_endian(space):
        keys |= {"byte_order": "big", "bit_order": "lsb0"}
    if msb0:
        keys["bit_order"] = "msb0"
    description = tidy(_plain(register, "desc") or _plain(register, "name"))
    return {"description": description, "width": width, **keys, "reset": reset, "fields": fields}


def _is_big_endian(node: Any) -> bool:
    """The nearest addrmap that states an order decides."""
    while node is not None:
        if isinstance(node, AddrmapNode):
            is_big = node.get_property("bigendian")
            if is_big or node.get_property("littleendian"):
                return bool(is_big)
        node = node.parent
    return False


def _reset(imported: Imported, register: Any, origin: Origin, *, msb0: bool) -> int | None:
    reset = None
    # Where a read-only and a write-only field share bits, the register reads as the first.
    for node in sorted(register.fields(), key=lambda node: node.is_sw_readable):
        value = node.get_property("reset")
        for _ in range(limits.NESTING):  # One field may take its reset from another.
            value = value.get_property("reset") if isinstance(value, FieldNode) else value
        if isinstance(value, int):
            shift = register.get_property("regwidth") - 1 - node.high if msb0 else node.low
            reset = with_bits(reset or 0, value, shift, node.width)
        elif node.get_property("reset") is not None:
            message = "left out its reset: it comes from a signal, or from a field that has none"
            imported.warn(origin.of(node.inst_name), message)
    return reset


def _field(imported: Imported, node: Any, origin: Origin) -> Keys:
    base = "ro"
    if node.is_sw_writable:
        base = "rw" if node.is_sw_readable else "wo"
        base += "1" * node.get_property("sw").name.endswith("1")
    on_write, on_read = (
        getattr(node.get_property(key), "name", "") for key in ("onwrite", "onread")
    )
    labels = (
        (member.name, member.value, _without_markup(member.rdl_desc or member.rdl_name or "", node))
        for member in node.get_property("encode") or ()
    )
    enum, label_descriptions = imported.described_enum(labels, uint_bit(node.width), origin)
    return {
        "at": node.low if node.width == 1 else f"{node.high}:{node.low}",
        "enum": enum,
        "label_descriptions": label_descriptions,
        **_number_format(node),
        **Effects(base, _ON_WRITE.get(on_write), _ON_READ.get(on_read)).as_keys(),
        "description": tidy(_plain(node, "desc") or _plain(node, "name")),
    }


def _own_properties(node: Any) -> Keys:
    """Those that the source itself defines."""
    return {name: node.get_property(name) for name in node.list_properties(include_native=False)}


def _number_format(node: Any) -> Keys:
    """PeakRDL's properties for signed and fixed-point numbers, where the source declares them."""
    own = _own_properties(node)
    stated = {name: own[name] for name in ("is_signed", "intwidth", "fracwidth") if name in own}
    if not all(isinstance(value, int) and value <= _MOST_POINT for value in stated.values()):
        raise ValueError(f"its {listed(stated)} is no number from 0 to {_MOST_POINT}")
    fraction = stated.get("fracwidth", node.width - stated.get("intwidth", node.width))
    return {
        "type": "int" if stated.get("is_signed") else None,
        "scale": 2.0**-fraction if fraction else None,
    }


def _plain(node: Any, property: str) -> str:
    """A description or a name, without its markup."""
    return _without_markup(str(node.get_property(property, default=None) or ""), node)


def _without_markup(text: str, node: Any) -> str:
    for _ in range(_STYLES):  # One may lie within another.
        text = _STYLE_PAIR.sub(r"\2", text)

    def text_of(tag: re.Match[str]) -> str:
        if tag[1] in ("name", "instname"):
            return str(node.get_property("name") if tag[1] == "name" else node.inst_name)
        if tag[1] in ("index", "index_parent"):  # The elements of an array share one layout.
            array = node if tag[1] == "index" else node.parent
            return "[n]" * len(getattr(array, "array_dimensions", None) or ()) or tag[0]
        return " " if tag[1] in _BREAKING_TAGS else _TAG_TEXTS.get(tag[1], "")

    return _TAG.sub(text_of, text)
