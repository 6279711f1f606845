"""An XML element's children, sorted by the tags that its standard allows. None is passed over."""

import difflib
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from bitlayout.importers.import_log import ImportLog, Origin

# These change no value, wherever a vendor puts them.
_PROSE = frozenset({"description", "displayName", "shortDescription", "vendorExtensions"})
_LIKENESS = 0.8
# A vendor's own tag with such a word may say what a write does.
_OF_ACCESS = re.compile("write|read|clear|clr|effect|action|access|w[01][cst]", re.IGNORECASE)
_WRITE_EFFECT_TAGS = frozenset({"modifiedWriteValue", "modifiedWriteValues"})


class Vocabulary(NamedTuple):
    """The tags of one kind of element: those that hold a value, those that hold more, the rest."""

    values: frozenset[str]
    holders: frozenset[str]
    ignored: frozenset[str]

    @classmethod
    def of(cls, values: str, holders: str = "", ignored: str = "") -> "Vocabulary":
        return cls(*(frozenset(tags.split()) for tags in (values, holders, ignored)))


class _Stray(NamedTuple):
    line: int
    message: str
    is_harmless: bool = False


def tag_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


class Children:
    """`texts` has the values by tag, and `holders` the other elements in their order.

    A value whose tag is misspelt, or that is stated in two ways, gets a text that is no number and
    no known word. So it costs what any other mistake in that value costs.
    """

    def __init__(self, element: Any, vocabulary: Vocabulary) -> None:
        self.texts: dict[str, str] = {}
        self.holders: list[tuple[str, Any]] = []
        self.strays: list[_Stray] = []
        # Whether one of them has children of its own, as a field would.
        self.has_unknown_holder = False
        self.add(element, vocabulary)

    def add(self, element: Any, vocabulary: Vocabulary) -> None:
        """Takes in the children of one more element, such as a wrapper."""
        for child in element:
            tag = child.tag.rpartition("}")[2]
            if tag not in vocabulary.values and tag not in vocabulary.holders:
                tag = self._standard_tag(child, tag, vocabulary)
            if tag in vocabulary.holders:
                self.holders.append((tag, child))
            elif tag in vocabulary.values and (text := (child.text or "").strip()):
                earlier = self.texts.setdefault(tag, text)
                if earlier.startswith("<"):  # A look-alike gives way to the real tag.
                    self.texts[tag] = text
                elif earlier != text and tag != "name" and tag not in _PROSE:
                    self.texts[tag] = f"{earlier[:40]} or {text}"

    def all(self, tag: str) -> list[Any]:
        return [element for own, element in self.holders if own == tag]

    @property
    def has_unknown(self) -> bool:
        return not all(stray.is_harmless for stray in self.strays)

    def report(self, log: ImportLog, origin: Origin) -> None:
        for line, message, is_harmless in self.strays:
            (log.note if is_harmless else log.warn)(origin._replace(line=line), message)

    def _standard_tag(self, child: Any, tag: str, vocabulary: Vocabulary) -> str:
        """Empty if it has none."""
        if tag in vocabulary.ignored or tag in _PROSE:
            return ""
        likely, is_sure = _likely_tag(tag, vocabulary)
        if is_sure:
            self.strays.append(_Stray(child.sourceline, f"read <{tag}> as <{likely}>", True))
            return likely
        message = f"left out <{tag}>, which the standard lacks here"
        if likely:
            message += f"; did you mean <{likely}>?"
        is_harmless = likely in _PROSE or likely in vocabulary.ignored
        self.strays.append(_Stray(child.sourceline, message, is_harmless))
        self.has_unknown_holder |= len(child) > 0 and not is_harmless
        if not likely and _OF_ACCESS.search(tag):
            likely = next(iter(vocabulary.values & _WRITE_EFFECT_TAGS), "")
        if likely in vocabulary.values and likely != "name" and not is_harmless:
            self.texts.setdefault(likely, f"<{tag}>")
        return ""


@lru_cache(maxsize=256)  # One slip may be repeated in thousands of elements.
def _likely_tag(tag: str, vocabulary: Vocabulary) -> tuple[str, bool]:
    """The nearest tag, and whether only letter case and separators tell them apart."""
    known = _by_letters([*vocabulary.values, *vocabulary.holders, *vocabulary.ignored, *_PROSE])
    (letters,) = _by_letters([tag[:100]])
    if letters in known:
        return known[letters], True
    nearest = difflib.get_close_matches(letters, known, 1, _LIKENESS)
    return known[nearest[0]] if nearest else "", False


def _by_letters(tags: Iterable[str]) -> dict[str, str]:
    return {tag.lower().replace("_", "").replace("-", ""): tag for tag in tags}
