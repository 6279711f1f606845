"""A union of fields that straddle words, and the storage that CUTLASS would give them."""

from typing import Annotated

import bitlayout as bl


class Word(bl.Record, width=128, union=True):
    low: Annotated[int, bl.Bits(at="63:0")] = bl.RESET
    high: Annotated[int, bl.Bits(at="127:64")] = bl.RESET
    middle: Annotated[int, bl.Bits(16, at=56)] = bl.RESET


word = Word(middle=0xABCD)
print(f"low {word.low:#x}, high {word.high:#x}")

(bits,) = bl.Codec(Word).plan.fields["middle"].words
print(f"{bits.storage_bits}-bit word {bits.index}: masks {bits.mask_lo:#x} and {bits.mask_hi:#x}")
