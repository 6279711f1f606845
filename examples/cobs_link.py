"""Read a COBS link under asyncio. A pseudo-terminal plays the serial port, so it needs POSIX."""

import asyncio
import os
import tty
from pathlib import Path

import bitlayout as bl

LINK = bl.load(Path(__file__).with_suffix(".yaml")).streams["link"]


async def sensor(line: int) -> None:
    """It sends a few bytes at a time, and noise spoils its second frame."""
    frames = [LINK.pack("level", {"mm": mm}) for mm in (0, 250, 512)]
    frames[1] = frames[1].replace(b"\xfa", b"\xfb")
    wire = b"".join(frames) + LINK.pack("log", {"text": "tank is full"})
    for start in range(0, len(wire), 5):
        os.write(line, wire[start : start + 5])
        await asyncio.sleep(0.001)


async def monitor(port: int) -> None:
    decoder = LINK.decoder(errors=lambda reject: print("skipped", reject.size, "bytes"))
    frames: asyncio.Queue[bl.Frame] = asyncio.Queue()

    def on_readable() -> None:
        for frame in decoder.feed(os.read(port, 4096)):
            frames.put_nowait(frame)

    asyncio.get_running_loop().add_reader(port, on_readable)
    while (frame := await frames.get()).name == "level":
        print("level:", frame.body.mm, "mm")
    print("log:", frame.body.text)


async def main() -> None:
    line, port = os.openpty()
    tty.setraw(port)  # Or the terminal would wait for lines, and change some bytes.
    await asyncio.wait_for(asyncio.gather(sensor(line), monitor(port)), timeout=30)


if __name__ == "__main__":
    asyncio.run(main())
