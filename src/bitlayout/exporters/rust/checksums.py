"""The methods that compute, write and test a layout's checksums, in Rust."""

from collections.abc import Iterator

from bitlayout.compiler.patterns import ones
from bitlayout.exporters.accessors.checksums import ChecksumField, kept
from bitlayout.exporters.accessors.fields import BYTE_INDEX, Accessor
from bitlayout.exporters.identifiers import Namer
from bitlayout.exporters.rust import text
from bitlayout.exporters.rust.methods import Methods, index_assertions, raw_bits
from bitlayout.exporters.source_text import braced, call


def methods(checksums: list[ChecksumField], name: Namer) -> Iterator[list[str]]:
    writes: list[str] = []
    tests = ["let mut sound = true;"]
    for checksum in checksums:
        field = checksum.accessor
        yield _computer(checksum, name("compute", field.path))
        computed = call(f"self.{name('compute', field.path)}", *field.indices)
        stored = call(f"self.{name('get', field.path)}", *field.indices)
        # The setter refuses only a field that the record does not have.
        write = call(f"self.{name('set', field.path)}", *field.indices, computed)
        own = Methods(field, name)
        writes += _for_each_element(field, [f"let _ = {write};" if own.can_fail else f"{write};"])
        if own.is_optional:
            test = f"{stored}.iter().all(|&stored| stored == {computed})"
        else:
            test = f"{stored} == {computed}"
        tests += _for_each_element(field, [f"sound &= {test};"])
    yield ["/// Brings every checksum up to date.", *braced("pub fn seal(&mut self)", writes)]
    verify = braced("pub fn verify(&self) -> bool", [*tests, "sound"])
    yield ["/// Whether every checksum is right.", *verify]


def _for_each_element(field: Accessor, lines: list[str]) -> list[str]:
    for index, count in reversed(field.counted_indices):
        lines = braced(f"for {index} in 0..{count}", lines)
    return lines


def _computer(checksum: ChecksumField, name: str) -> list[str]:
    field, loop = checksum.accessor, checksum.loop

    def step(byte: str) -> str:
        arguments = map(text.literal, loop.arguments)
        return f"sum = {call(f'bits::step_{loop.step}', 'sum', byte, *arguments)};"

    body = index_assertions(field)
    body.append(f"let mut sum = {text.literal(loop.start)};")
    body += (step(hex(byte)) for byte in checksum.prefix)
    for stretch in checksum.in_memory():
        each = [*raw_bits(stretch.walk), step(kept("raw", stretch, hex))]
        if not stretch.keep:
            each = [step("0")]
        index = BYTE_INDEX if stretch.keep else "_"
        body += each if stretch.length == 1 else braced(f"for {index} in 0..{stretch.length}", each)
    body += (step(hex(byte)) for byte in checksum.suffix)
    if loop.reflect:
        body.append(f"sum = bits::narrow::to_reversed(sum, {field.width});")
    if loop.xor_out:
        body.append(f"sum ^= {loop.xor_out:#x};")
    if field.width < 64:
        body.append(f"sum &= {ones(field.width):#x};")
    result = text.integer_type(field.width)
    head = call(f"fn {name}", "&self", *(f"{index}: usize" for index in field.indices))
    return braced(f"{head} -> {result}", [*body, text.cast("sum", "u64", result)])
