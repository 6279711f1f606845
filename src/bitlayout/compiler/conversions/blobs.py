"""Conversions of whole bytes: `bytes` and `text`."""

from dataclasses import dataclass
from typing import Any

from bitlayout.compiler.byte_order import ByteOrder
from bitlayout.compiler.conversions.interface import Conversion, Refusal
from bitlayout.compiler.encodings import Encoding
from bitlayout.compiler.fast_forms import BytesForm, FastForm, Padding, TextForm
from bitlayout.schema import literals
from bitlayout.wording import counted, shown


@dataclass(frozen=True)
class Blob(Conversion):
    """`order` turns the raw integer into the bytes as they lie in memory."""

    encoding: Encoding
    order: ByteOrder

    @property
    def size(self) -> int:
        return self.encoding.bits // 8


class Bytes(Blob):
    value_type = bytes

    def _fast_form(self) -> FastForm | None:
        return BytesForm(self.size, self.order)

    def decode(self, raw: int) -> bytes:
        return self.order.to_bytes(raw, self.size)

    def encode(self, value: Any) -> int:
        try:
            data = memoryview(value).tobytes()
        except (TypeError, ValueError):
            raise Refusal(
                f"{shown(value)} is not bytes; give {counted(self.size, 'byte')}"
            ) from None
        if len(data) != self.size:
            raise Refusal(
                f"{shown(data)} is {counted(len(data), 'byte')}; give exactly {self.size}"
            )
        return self.order.to_int(data)

    def parse(self, value: Any) -> Any:
        return literals.parse_bytes(value) if isinstance(value, str) else value


@dataclass(frozen=True)
class Text(Blob):
    """UTF-8. Bytes that are not UTF-8 survive as surrogates."""

    value_type = str
    padding: Padding

    def _fast_form(self) -> FastForm | None:
        return TextForm(self.size, self.order, self.padding)

    def decode(self, raw: int) -> str:
        data = self.order.to_bytes(raw, self.size)
        if self.padding == "nul_terminated":
            data = data.partition(b"\0")[0]
        return data.rstrip(self._filler + b"\0").decode(errors="surrogateescape")

    def encode(self, value: Any) -> int:
        if not isinstance(value, str):
            raise Refusal(f"{shown(value)} is not text; give a string of up to {self.size} bytes")
        try:
            data = value.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            raise Refusal(f"{shown(value)} holds a surrogate that UTF-8 can't store") from None
        if len(data) > self.size:
            raise Refusal(f"{shown(value)} is {len(data)} bytes in UTF-8; at most {self.size} fit")
        if self.padding == "nul_terminated" and b"\0" in data.rstrip(b"\0"):
            raise Refusal(f"{shown(value)} holds a NUL, which would end the text there")
        return self.order.to_int(data.ljust(self.size, self._filler))

    @property
    def _filler(self) -> bytes:
        return b" " if self.padding == "space_padded" else b"\0"

    @property
    def is_lossless(self) -> bool:
        return self.padding == "nul_padded"

    def has_synonym(self, raw: int) -> bool:
        return not self.is_lossless
