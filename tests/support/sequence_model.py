"""Reads a sequential layout one bit at a time, from its plain keys and the documented rules.

It shares nothing with the package. Python itself works out the expressions.
"""

import zlib
from types import SimpleNamespace


class Bad(Exception):
    pass


class Text(str):
    """`len` of text is its bytes."""

    size = 0


class Label(int):
    def __eq__(self, other):
        return self.name == other if isinstance(other, str) else int(self) == other

    def __ne__(self, other):
        return not self == other

    __hash__ = int.__hash__


class Fields(SimpleNamespace):
    def __getattr__(self, name):
        raise NameError(name)


def plain(value):
    """As `unpack_dict` gives it."""
    if isinstance(value, Fields):
        return {name: plain(item) for name, item in vars(value).items() if name != "parent"}
    return tuple(map(plain, value)) if isinstance(value, list) else value


def popcount(value):
    if isinstance(value, list):
        return sum(map(popcount, value))
    if value < 0:
        raise Bad
    return value.bit_count()


class Elements(list):
    def __getitem__(self, index):
        if not 0 <= index < len(self):
            raise Bad
        return super().__getitem__(index)


def read(layouts, name, data):
    """The values of a record that is all of `data`; None if that is no record."""
    reader = Reader(layouts, data)
    try:
        values = plain(reader.layout(layouts[name], None))
    except (Bad, NameError, TypeError, ZeroDivisionError, UnicodeError):
        return None
    return (
        values
        if reader.at == 8 * len(data) or reader.holds_window or layouts[name].get("rest")
        else None
    )


class Reader:
    def __init__(self, layouts, data):
        self.layouts, self.data = layouts, data
        self.at, self.window, self.index, self.root = 0, (0, 8 * len(data)), None, None
        self.holds_window = False
        self.depth, self.last_window = 0, None

    def evaluate(self, text, own, start, **more):
        names = {
            "len": lambda value: value.size if isinstance(value, Text) else len(value),
            "popcount": popcount,
            "index": lambda: self.index + 0,
            "position": lambda: (self.at - start) // 8,
            "remaining": lambda: (self.window[1] - self.at) // 8,
            "field": lambda name: getattr(own, name),
            "root": self.root,
        }
        return eval(str(text), names | vars(own) | more)

    def bits(self, width, big):
        if self.at + width > self.window[1]:
            raise Bad
        number = 0
        for i in range(width):
            byte, place = divmod(self.at + i, 8)
            if big:
                number = 2 * number + (self.data[byte] >> (7 - place) & 1)
            else:
                number += (self.data[byte] >> place & 1) << i
        self.at += width
        return number

    def bytes(self, count):
        if self.at % 8:
            raise Bad
        return bytes(self.bits(8, True) for _ in range(count))

    def pad(self, start, multiple):
        self.at += -(self.at - start) % multiple

    def layout(self, layout, parent):
        own, start, big = Fields(parent=parent), self.at, layout.get("bit_order") == "msb0"
        is_sequential, sums, seeks, windows = layout.get("sequential"), [], [], {}
        self.root = self.root or own
        self.depth += 1
        if (is_sequential and start % 8) or self.depth > 64:
            raise Bad
        for name, keys in layout["fields"].items():
            if "seek" in keys:
                seeks.append((name, keys))
            elif self.is_present(keys, own, start):
                self.at += keys.get("skip", 0)
                self.pad(start, 8 * keys["align"] if "align" in keys else 1)
                if self.at > self.window[1]:
                    raise Bad
                sums += [(name, keys, self.at)] if "checksum" in keys else []
                setattr(own, name, self.field(keys, own, start, big))
                windows[name] = self.last_window if "size" in keys else None
        self.depth -= 1
        if is_sequential:
            self.pad(start, 8)
        self.check_rules(layout, own, start)
        if is_sequential:
            self.pad(start, 8 * layout.get("align", 1))
            self.at = min(self.at, self.window[1])
        for name, keys, at in sums:
            covered = self.data[start // 8 : at // 8] + self.data[at // 8 + 4 : self.at // 8]
            if getattr(own, name) != zlib.crc32(covered[keys["checksum"].get("start") :]):
                raise Bad
        for name, keys in seeks:
            self.seek(name, keys, own, start, big, windows)
        return own

    def check_rules(self, layout, own, start):
        for rule in layout.get("requires", ()):
            try:
                if not self.evaluate(rule, own, start):
                    raise Bad
            except NameError:
                continue

    def seek(self, name, keys, own, start, big, windows):
        saved = self.at, self.window
        origin = keys.get("origin")
        window = (0, 8 * len(self.data)) if origin == "root" else windows.get(origin, self.window)
        self.holds_window |= origin not in windows
        at = window[0] + 8 * self.evaluate(keys["seek"], own, start)
        if not window[0] <= at <= window[1]:
            raise Bad
        self.at, self.window = at, window
        setattr(own, name, self.field(keys, own, start, big))
        self.at, self.window = saved

    def is_present(self, keys, own, start):
        when = keys.get("when", {})
        if isinstance(when, str):
            return self.evaluate(when, own, start)
        return all(vars(own).get(name) == wanted for name, wanted in when.items())

    def extent(self, stated, own, start, big):
        if not isinstance(stated, dict):
            number = self.evaluate(stated, own, start)
        else:
            prefix = stated["prefix"]
            number = self.number(prefix if isinstance(prefix, dict) else {"width": prefix}, big)
        if number < 0:
            raise Bad
        return number

    def within(self, size, read_inner, may_leave):
        outer, end = self.window, self.at + 8 * size
        if self.at % 8 or end > outer[1]:
            raise Bad
        self.window = window = self.at, end
        value = read_inner()
        if end - self.at >= 8 and not may_leave:
            raise Bad
        self.at, self.window, self.last_window = end, outer, window
        return value

    def field(self, keys, own, start, big, has_window=False):
        if "value" in keys:
            try:
                return self.evaluate(keys["value"], own, start)
            except (Bad, NameError, ZeroDivisionError):
                return None
        if "fill" in keys:
            size = self.extent(keys["fill"], own, start, big)
            return self.within(size, lambda: self.array(keys, own, start, big), "until" in keys)
        if "count" in keys or "until" in keys:
            return self.array(keys, own, start, big)
        return self.element(keys, own, start, big, has_window)

    def array(self, keys, own, start, big):
        count = self.extent(keys["count"], own, start, big) if "count" in keys else None
        items, outer_index, least = Elements(), self.index, keys.get("width", 8)
        while len(items) != count:
            if "fill" in keys and self.window[1] - self.at < min(least, 8):
                break
            if len(items) > 70_000:
                raise Bad
            self.index = len(items)
            items.append(item := self.element(keys, own, start, big, False))
            if "until" in keys and self.evaluate(keys["until"], own, start, item=item):
                break
        self.index = outer_index
        return items

    def element(self, keys, own, start, big, has_window):
        if "size" not in keys:
            return self.content(keys, own, start, big, has_window)
        size = self.extent(keys["size"], own, start, big)
        keys = {"rest": self.layouts.get(keys.get("type"), {}).get("rest")} | keys
        return self.within(
            size, lambda: self.content(keys, own, start, big, True), keys.get("rest")
        )

    def content(self, keys, own, start, big, has_window):
        kind = keys.get("type", "uint")
        if "switch" in keys:
            key, cases = self.evaluate(keys["switch"], own, start), keys["cases"]
            found = next((other for other in cases if key == other), "_")
            if found not in cases and not has_window:
                raise Bad
            case = cases.get(found, "bytes")
            case = {"type": case} if isinstance(case, str) else case
            return case and self.field(case, own, start, big, has_window)
        if kind in ("bytes", "text"):
            return self.span(keys)
        if kind in ("uint", "int", "bool"):
            return self.number(keys, big)
        return self.layout(self.layouts[kind], own)

    def span(self, keys):
        charset = keys.get("charset")
        unit = 2 if charset == "utf-16-le" else 1
        if "terminator" in keys:
            data = b""
            while (found := self.bytes(unit)) != bytes.fromhex(keys["terminator"]):
                data += found
        else:
            data = self.bytes(keys.get("width", self.window[1] - self.at) // 8)
        if keys["type"] == "bytes":
            return data
        if keys.get("encoding") == "nul_terminated":
            data = data.partition(b"\0")[0]
        elif "encoding" in keys or "width" in keys:
            data = data.rstrip(b" \0" if keys.get("encoding") == "space_padded" else b"\0")
        text = Text(data.decode(charset) if charset else data.decode(errors="surrogateescape"))
        text.size = len(data)
        return text

    def number(self, keys, big):
        kind, encoding = keys.get("type", "uint"), keys.get("encoding")
        width = keys.get("width", 64 if encoding else 1)
        number = self.varint(encoding, kind, width) if encoding else self.bits(width, big)
        if kind == "int" and not encoding and number >= 2 ** (width - 1):
            number -= 2**width
        number = number * keys.get("scale", 1) + keys.get("offset", 0)
        if number != keys.get("const", number) or number > keys.get("max", number):
            raise Bad
        for name, labelled in keys.get("enum", {}).items():
            if labelled == number:
                number = Label(number)
                number.name = name
        return bool(number) if kind == "bool" else number

    def varint(self, encoding, kind, width):
        groups = []
        while True:
            (byte,) = self.bytes(1)
            groups.append(byte % 128)
            if 7 * (len(groups) - 1) >= width:
                raise Bad
            if byte < 128:
                break
        groups = groups[::-1] if encoding == "vlq" else groups
        number = sum(group * 128**i for i, group in enumerate(groups))
        if encoding == "zigzag":
            number = -(number + 1) // 2 if number % 2 else number // 2
        elif kind == "int" and groups[-1] >= 64:
            number -= 128 ** len(groups)
        least = -(2 ** (width - 1)) if kind == "int" or encoding == "zigzag" else 0
        if not least <= number < least + 2**width:
            raise Bad
        return number
