"""Listen to both directions of a Modbus RTU bus, where silence ends each message.

One response is cut short, after it has promised 240 bytes. A decoder can't tell that from a slow
sender, so it would hold back all that follows until those bytes had come. `flush()` tells it.
"""

from collections.abc import Iterator
from pathlib import Path

import bitlayout as bl

BUS = bl.load(Path(__file__).with_name("modbus_rtu.yaml")).streams["bus"]
UNIT = {"unit": 17}


def reads() -> Iterator[bytes]:
    """What a serial port with a short timeout would give: no bytes when the bus is silent."""
    messages = [
        BUS.pack("read_registers", {"address": 0, "quantity": 120}, header=UNIT),
        BUS.pack("registers", header=UNIT, items=range(120))[:9],
    ]
    for address in range(14):
        messages += [
            BUS.pack("read_registers", {"address": address, "quantity": 1}, header=UNIT),
            BUS.pack("registers", header=UNIT, items=[100 + address]),
        ]
    for message in messages:
        yield from (message[:4], message[4:], b"")


def listen(flushes: bool) -> list[bl.Frame]:
    decoder, frames = BUS.decoder(errors="skip"), []
    for chunk in reads():
        if chunk:
            frames += decoder.feed(chunk)
        elif flushes:
            frames += decoder.flush()
    return frames


if __name__ == "__main__":
    print("without flush:", len(listen(flushes=False)), "of 29 frames")
    frames = listen(flushes=True)
    print("with flush:", len(frames), "of 29 frames")
    print("the last value is", frames[-1].items[0].value)
