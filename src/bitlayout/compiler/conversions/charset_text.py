"""The conversion of a fixed `text` field that names a `charset`."""

import codecs
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from bitlayout.compiler.byte_order import LITTLE, ByteOrder
from bitlayout.compiler.charsets import Charset
from bitlayout.compiler.conversions.blobs import Blob
from bitlayout.compiler.conversions.interface import Refusal
from bitlayout.compiler.encodings import Binary
from bitlayout.compiler.fast_forms import CharsetForm, Padding, TextForm
from bitlayout.wording import counted, shown

_BYTES = range(256)
_SURROGATE_BYTES = range(0xD8, 0xE0)


@dataclass(frozen=True)
class _Decodable(Binary):
    """Refuses the bits that are no text."""

    charset: Charset = field(default_factory=Charset)
    order: ByteOrder = LITTLE
    padding: Padding = "nul_padded"

    flaw = "is not text"

    def text_bytes(self, raw: int) -> bytes:
        # Spaces go after decoding, since a byte order mark may change what one looks like.
        padding = "nul_padded" if self.padding == "space_padded" else self.padding
        return self.charset.unpadded(self.order.to_bytes(raw, self.bits // 8), padding)

    def refusal(self, raw: int) -> str | None:
        try:
            self.charset.decode(self.text_bytes(raw))
        except Refusal as refusal:
            return str(refusal)
        return None

    def is_valid(self, raw: int) -> bool:
        return self.refusal(raw) is None


@dataclass(frozen=True)
class CharsetText(Blob):
    value_type = str
    name: str
    padding: Padding

    @cached_property
    def _charset(self) -> Charset:
        return Charset(self.name)

    @cached_property
    def _decodable(self) -> _Decodable:
        return _Decodable(self.encoding.bits, False, self._charset, self.order, self.padding)

    @cached_property
    def charset_form(self) -> CharsetForm:
        text = TextForm(self.size, self.order, self.padding)
        filler = self._charset.filler(self.padding)
        return CharsetForm(text, self.name, filler, _plain_bytes(self.name))

    def unreadable(self, raw: int) -> str | None:
        return self._decodable.refusal(raw)

    def decode(self, raw: int) -> str:
        data = self._decodable.text_bytes(raw)
        try:
            text = self._charset.decode(data)
        except Refusal:
            return data.decode("ascii", "backslashreplace")
        return text.rstrip(" \0") if self.padding == "space_padded" else text

    def encode(self, value: Any) -> int:
        if not isinstance(value, str):
            raise Refusal(f"{shown(value)} is not text; give a string of up to {self.size} bytes")
        data, filler = self._charset.encode(value), self._charset.filler(self.padding)
        if len(data) > self.size:
            found = counted(len(data), "byte")
            raise Refusal(f"{shown(value)} is {found} in {self.name}; at most {self.size} fit")
        if self.padding == "nul_terminated" and "\0" in value.rstrip("\0"):
            raise Refusal(f"{shown(value)} holds a NUL, which would end the text there")
        raw = self.order.to_int(data + filler * ((self.size - len(data)) // len(filler)))
        # Some charsets take the padding for part of the text.
        unpadded = value.rstrip(" \0" if self.padding == "space_padded" else "\0")
        if self.unreadable(raw) or self.decode(raw) not in (value, unpadded):
            raise Refusal(f"{shown(value)} would read back from {self.name} as {self.text(raw)}")
        return raw

    @property
    def is_lossless(self) -> bool:
        return False

    def has_synonym(self, raw: int) -> bool:
        return True


def text_in(name: str, bits: int, order: ByteOrder, padding: Padding) -> CharsetText:
    """A Refusal if the field is not whole code units."""
    name = codecs.lookup(name).name
    charset = Charset(name)
    if bits % (8 * charset.unit):
        raise Refusal(f"{name} needs a multiple of {8 * charset.unit} bits, but this is {bits}")
    refuses_none = all(_plain_bytes(name))
    encoding = Binary(bits) if refuses_none else _Decodable(bits, False, charset, order, padding)
    return CharsetText(encoding, order, name, padding)


@cache
def _plain_bytes(name: str) -> bytes:
    if name.startswith("utf-16"):
        return bytes(byte not in _SURROGATE_BYTES for byte in _BYTES)
    # In punycode, a letter's meaning depends on what follows it.
    return bytes(name != "punycode" and _stands_alone(name, byte) for byte in _BYTES)


def _stands_alone(name: str, byte: int) -> bool:
    """Whether it is a whole character, and leaves the decoder as it was."""
    make_decoder = codecs.lookup(name).incrementaldecoder
    if make_decoder is None:
        return False
    decoder = make_decoder()
    before = decoder.getstate()
    try:
        return len(decoder.decode(bytes([byte]))) == 1 and decoder.getstate() == before
    except UnicodeError:
        return False
