"""Declare a register as a class, edit a value that was read, and write it back safely."""

from enum import IntEnum
from typing import Annotated

import bitlayout as bl


class Parity(IntEnum):
    NONE = 0
    EVEN = 2
    ODD = 3


class UartControl(bl.Record, width=32):
    enable: Annotated[bool, bl.Bits(at=0)] = False
    parity: Annotated[Parity, bl.Bits(at="2:1")] = Parity.NONE
    data_bits: Annotated[int, bl.Bits(at="5:4", offset=5)] = 8
    overrun: Annotated[bool, bl.Bits(at=16, access="w1c")] = False


codec = bl.Codec(UartControl)
print(f"new: {int(UartControl(enable=True, parity=Parity.ODD)):#010x}")

control = codec.from_int(0x8001_0031)
print(control)
control.data_bits = 7
print(f"edited, with the reserved top bit kept: {int(control):#010x}")

# Writing the value back as it was read would clear the pending overrun.
print(f"to write: {codec.write_value(control, parity=Parity.EVEN):#010x}")
