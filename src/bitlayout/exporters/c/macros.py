"""A header's names and macros, and the checks that keep another header's from being replaced."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import product
from os.path import commonprefix

from bitlayout.exporters.c import text
from bitlayout.exporters.identifiers import Key, Scope, joined
from bitlayout.exporters.source_text import block_comment

_VERBS_AFTER_THE_FIELD = ("of", "is_missing")
_COMMENT = re.compile(r"/\*.*?\*/")
_CONSTANT = re.compile(r"^#define (\w+) (.*?)(?: /\*.*)?$", re.MULTILINE)
_INTEGER = re.compile(r"\(?-?(\d+|U?INT\d+_C.*)\)?")
# `bl_field` and `bl_register` check three names each, given what those start with.
_OF_A_FIELD, _OF_A_REGISTER = ("_WIDTH", "_SHIFT", "_MASK"), ("_SIZE", "_RESET", "_ADDRESS")


class Names:
    """Its methods give placeholders, which `scope` fills in at the end."""

    def __init__(self, prefix: str) -> None:
        self.prefix, self.scope = prefix, Scope(text.is_reserved)

    def function(self, owner: str, verb: str, path: Key = ()) -> str:
        words = [owner, *path, verb] if verb in _VERBS_AFTER_THE_FIELD else [owner, verb, *path]
        return self.scope.name(("", verb, owner, *path), self.prefix + "_".join(words))

    def constant(self, key: Key, wanted: str | None = None) -> str:
        return self.scope.name(key, (self.prefix + (wanted or joined(key))).upper())

    def define(self, key: Key, value: str | None, comment: str | None = None) -> str:
        if value is None:
            return block_comment(f"{'_'.join(key)} is too large for a C constant")
        return f"#define {self.constant(key)} {value}{comment_after(comment)}"


def comment_after(comment: str | None) -> str:
    return f" {block_comment(comment)}" if comment else ""


def guarded(section: str, is_register: bool) -> str:
    """The guard depends on the code alone, so that two headers may both hold a section."""
    code = "".join(_COMMENT.sub("", section).split())
    digest = hashlib.sha256(code.encode()).hexdigest()[:12].upper()
    constants = dict(_CONSTANT.findall(section))
    checks = _must_be_new(constants, digest) if is_register else _must_agree(constants)
    opening = ["", f"#ifndef BITLAYOUT_{digest}", f"#define BITLAYOUT_{digest}"]
    return "\n".join([*opening, *checks, section, "#endif", ""])


def _must_agree(constants: dict[str, str]) -> Iterator[str]:
    """An integer of the same value is no clash."""
    for name, value in constants.items():
        yield f"#ifdef {name}"
        if _INTEGER.fullmatch(value):
            yield from (f"BITLAYOUT_AGREE({name}, {value});", f"#undef {name}")
        else:
            yield f'#error "{name} is already defined; export with --prefix"'
        yield "#endif"


def _must_be_new(constants: Iterable[str], digest: str) -> Iterator[str]:
    """Each name is first a member of a struct, which a macro of that name makes a syntax error.

    That takes a tenth of the text of `_must_agree`, and a chip has tens of thousands of names.
    """
    names = dict.fromkeys(constants)
    members = [f"bl_register({stem})" for stem in _take_stems(names, _OF_A_REGISTER)]
    fields = _take_stems(names, _OF_A_FIELD)
    while len(fields) >= 4:
        four, fields = fields[:4], fields[4:]
        start = commonprefix(four)  # noqa: RUF071 (these are no paths)
        members.append(f"bl_four({start},{','.join(stem[len(start) :] for stem in four)})")
    members += (f"bl_field({stem})" for stem in fields)
    members += (f"bl_name({name})" for name in names)
    if members:
        yield f"struct bl_{digest} {{ {' '.join(members)} }};"


def _take_stems(names: dict[str, None], ends: tuple[str, ...]) -> list[str]:
    """What starts a name with each of `ends`. Those names are taken out."""
    starts = [name.removesuffix(ends[0]) for name in names if name.endswith(ends[0])]
    stems = [stem for stem in starts if all(stem + end in names for end in ends)]
    for stem, end in product(stems, ends):
        del names[stem + end]
    return stems
