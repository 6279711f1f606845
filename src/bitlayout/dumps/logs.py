"""A whole log: which lines belong together, and what only their neighbours can settle."""

import re
from collections.abc import Callable, Iterable, Iterator

from bitlayout.dumps.lines import DumpRow, Style, read_line
from bitlayout.dumps.memory import Order, Words, swapped
from bitlayout.errors import DecodeError
from bitlayout.wording import shown

# Bytes that `*` lines may stand for, in all.
MOST_REPEATED = 64 << 20

# Colours and cursor movements; and the NULs, bells and backspaces of telnet and serial lines.
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0a-\x1f\x7f\ufeff]")
_LAST_OFFSET = re.compile(r"[0-9a-f]{8,16}")
_PCI_DEVICE = re.compile(r"(?:[0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7](?= )")
_I2C_BYTES_HEADING = re.compile(r"0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f +0123")
_COMMAND = re.compile(
    r"(?<![\w.-])(?:md(?:\.[bwlq])? +\w|dmesg\b|journalctl\b|(?P<xxd>xxd)\b(?P<little>.* -e)?)"
)

Warn = Callable[[int, str], None]
# xxd's offsets seldom reach this, and a device's addresses mostly do.
_PAST_USUAL_FILES = 16 << 20


def words_in(
    lines: Iterable[str], address_bytes: int = 1, warn: Warn = lambda number, message: None
) -> Iterator[Words]:
    """The memory in a log, for a map whose addresses each hold `address_bytes`.

    Other lines are skipped. `warn` gets the number of each that looks like memory, and why it
    can't be read.
    """
    log = _Log(address_bytes, warn)
    for number, line in enumerate(lines, 1):
        text = _TERMINAL_CODES.sub("", line).replace("\xa0", " ")
        log.take(number, text, is_ended=line.endswith(("\n", "\r")))
    log.finish_block()
    return iter(log.found)


class _Block:
    """Rows that follow one another, in the log and in memory."""

    def __init__(self, number: int, first: DumpRow) -> None:
        self.number, self.first, self.last = number, first, first
        self.data = bytearray(first.data)
        self.order = first.order
        # The bytes that one of the tool's addresses holds, once a second row has shown it.
        self.address_bytes: int | None = None

    def extend(self, row: DumpRow, address_bytes: int) -> bool:
        """False if `row` does not go on where this block ends."""
        first, step = self.first, row.address - self.first.address
        is_short_end = row.word_size < first.word_size and row.style is Style.XXD_OR_TARGET
        same_form = (row.word_size, row.style) == (first.word_size, first.style) or is_short_end
        if not same_form or len(self.data) % first.word_size:
            return False
        if self.order and row.order and self.order != row.order and not is_short_end:
            return False
        units = [self.address_bytes] if self.address_bytes else [1, address_bytes]
        unit = next((unit for unit in units if step * unit == len(self.data)), None)
        if unit is None or (is_short_end and len(row.data) > row.word_size):
            return False
        self.address_bytes, self.last = unit, row
        self.order = self.order or row.order or ("big" if is_short_end else None)
        self.data += row.data
        return True


class _Log:
    """Takes a log line by line, and gathers its memory in `found`."""

    def __init__(self, address_bytes: int, warn: Warn) -> None:
        self.found: list[Words] = []
        self._address_bytes, self._warn = address_bytes, warn
        self._block: _Block | None = None
        # The row on the line before, even if it was refused.
        self._previous: DumpRow | None = None
        # Whether a * line is waiting for its end, and the bytes that all such lines stood for.
        self._repeating, self._repeated = False, 0
        # The last command seen that says whose rows follow: xxd's, U-Boot's or the kernel's.
        self._command: re.Match[str] | None = None
        # The PCI device that was named last, and the first that had its bytes dumped.
        self._pci_device: str | None = None
        self._pci_dumped: str | None = None
        self._in_i2c_bytes = False

    def take(self, number: int, text: str, is_ended: bool) -> None:
        rows, fault = read_line(text)
        if rows and (refusal := self._refusal(rows[0], is_ended)):
            self._previous, rows, fault = rows[0], (), refusal
        if fault:
            self._warn(number, f"{shown(text.strip())} {fault}")
        elif not rows:
            self._take_other(number, text.strip())
        for row in rows:
            self._take_row(number, row)
        if fault:  # Or a * might stand for what was lost here.
            self.finish_block()

    def _refusal(self, row: DumpRow, is_ended: bool) -> str | None:
        if self._in_i2c_bytes and row.style is Style.BYTES and self._address_bytes > 1:
            return "has one byte of each register; run i2cdump in its mode w"
        before = self._previous
        if before is None:
            return None
        if row.address == before.address + len(before.data):
            # A log that stops within a word leaves what looks like one smaller word.
            is_one_smaller = len(row.data) == row.word_size < before.word_size
            if is_one_smaller and not is_ended and row.style is Style.DEBUGGER:
                return "has a word that is cut short"
        elif row.style is Style.XXD_OR_TARGET:
            first, second = f"{before.address:x}", f"{row.address:x}"
            if (first + second).isdecimal() and int(second) - int(first) == len(before.data):
                return "has a decimal offset; leave out xxd's -d"
        return None

    def _take_row(self, number: int, row: DumpRow) -> None:
        self._previous = row
        self._repeat_up_to(number, row.address)
        if row.style is Style.BYTES and self._pci_device:
            self._require_one_device(number)
        if row.style is Style.SMBUS_WORDS:
            self.finish_block()
            for index in range(len(row.data) // 2):
                position = (row.address + index) * self._address_bytes
                answer = row.data[2 * index : 2 * index + 2][::-1]
                self.found.append(Words(position, answer, 2, alone=True))
        elif not (self._block and self._block.extend(row, self._address_bytes)):
            self.finish_block()
            self._block = _Block(number, row)

    def _take_other(self, number: int, text: str) -> None:
        if text == "*" and self._block:
            self._repeating = True
            return
        if not text:
            return
        if _LAST_OFFSET.fullmatch(text):
            self._repeat_up_to(number, int(text, 16))
        self.finish_block()
        self._previous = None
        self._command = _COMMAND.search(text) or self._command
        self._in_i2c_bytes = bool(_I2C_BYTES_HEADING.search(text))
        if device := _PCI_DEVICE.match(text):
            self._pci_device = device[0]

    def _require_one_device(self, number: int) -> None:
        self._pci_dumped = self._pci_dumped or self._pci_device
        if self._pci_dumped != self._pci_device:
            raise DecodeError(
                f"line {number}: {self._pci_device} is a second PCI device, at the same offsets "
                f"as {self._pci_dumped}; dump one, as in lspci -x -s {self._pci_dumped}"
            )

    def _repeat_up_to(self, number: int, address: int) -> None:
        """hexdump and `xxd -a` print a `*` for rows that are the same as the one before."""
        block = self._block
        if not (self._repeating and block):
            return
        size = address - block.first.address - len(block.data)
        if size < 0:
            return
        self._repeating, self._repeated = False, self._repeated + size
        if self._repeated > MOST_REPEATED:
            raise DecodeError(
                f"line {number}: the * lines stand for more than {MOST_REPEATED >> 20} MiB; "
                "give the raw bytes, with --address"
            )
        block.data += (block.last.data * (size // len(block.last.data) + 1))[:size]
        block.address_bytes = 1

    def finish_block(self) -> None:
        block, self._block = self._block, None
        if block is None:
            return
        if self._repeating:
            self._repeating = False
            self._warn(block.number, "these rows end in a *, with no offset to say how far it goes")
        first, data = block.first, bytes(block.data)
        from_file = first.style is Style.BYTES or self._is_xxd(block)
        order = block.order
        if order is None and from_file:
            order = "little" if self._command and self._command["little"] else "big"
        address_bytes = block.address_bytes or (1 if from_file else self._address_bytes)
        position = first.address * address_bytes
        self.found.append(_words(position, data, first.word_size, order, from_file))

    def _is_xxd(self, block: _Block) -> bool:
        """The characters settle it, or the command above; or else what is usual for xxd."""
        address, size, _, style, _ = block.first
        if style is not Style.XXD_OR_TARGET:
            return False
        if self._command:
            return bool(self._command["xxd"])
        if block.order or size == 1:
            return block.order != "little" or len(block.data) % size != 0
        is_xxd = size == 2
        is_clear = not is_xxd and address >= _PAST_USUAL_FILES
        if not is_clear and swapped(bytes(block.data), size) != block.data:
            taken = "xxd's bytes in memory order" if is_xxd else "numbers that the target read"
            self._warn(
                block.number,
                "xxd prints such rows just as U-Boot and Linux do, but in the opposite order; they "
                f"are taken as {taken}. Put the command (xxd, md or dmesg) on the line above, or "
                "dump single bytes",
            )
        return is_xxd


def _words(position: int, data: bytes, size: int, order: Order | None, from_file: bool) -> Words:
    if order == "little":
        data = swapped(data, size)
    return Words(position, data, 1 if from_file else size, numbers=order is None and size > 1)
