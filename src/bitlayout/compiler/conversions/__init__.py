"""Between a field's bits (`raw`, an unsigned integer) and its value.

Every rule about a value is in its conversion, once, for the compiler and for both engines. Outside
the compiler, use only the interface `Conversion` and the fast form that it offers.
"""

from bitlayout.compiler.conversions.blobs import Bytes, Text
from bitlayout.compiler.conversions.integers import Boolean, Integer, PowerOfTwo
from bitlayout.compiler.conversions.interface import Conversion, Refusal, as_integer
from bitlayout.compiler.conversions.polynomial import Constant, Polynomial
from bitlayout.compiler.conversions.reals import Float, Scaled

__all__ = [
    "Boolean",
    "Bytes",
    "Constant",
    "Conversion",
    "Float",
    "Integer",
    "Polynomial",
    "PowerOfTwo",
    "Refusal",
    "Scaled",
    "Text",
    "as_integer",
]
