"""Fields of more than 64 bits are ordinary ints; `UInt128` and checked casts narrow them."""

from ipaddress import IPv6Address

import bitlayout as bl
from bitlayout.numeric import UInt128, checked_cast, uint_bit

ipv6 = bl.load("net")["ipv6"]
header = ipv6.unpack(ipv6.pack(source=int(IPv6Address("2001:db8::7")), next_header="UDP"))
print("source:", IPv6Address(header.source))

address = UInt128(header.source)
print(f"prefix {address.hi:#x}, host {checked_cast(address.lo, uint_bit(16))}")
try:
    checked_cast(address.hi, uint_bit(32))
except ValueError as error:
    print(error)
