from support import ROOT, needs, run, succeeds, written

from bitlayout.exporters.rust.text import camel_case, is_reserved_method, snake_case

pytestmark = [needs("rustc"), needs("clippy-driver")]


def module(folder, source, name="layouts"):
    assert run("export", source, "--to", "rust", "-o", folder / f"{name}.rs").exit_code == 0


def compiled_and_run(folder, text):
    main = written(folder, "main.rs", text)
    succeeds(
        "rustc", "--edition", "2021", "-Cdebuginfo=0", "-Awarnings", main, "-o", folder / "main"
    )
    return succeeds(folder / "main")


def test_every_module_passes_clippy_without_std(small_source, tmp_path):
    """Public, and private and unused, as a driver has most of a chip."""
    written(tmp_path, "layouts.rs", small_source.exported("rust"))
    root = "#![no_std]\n#![forbid(unsafe_code)]\npub mod layouts;\n"
    if not str(small_source.name).endswith(".svd"):
        root += 'mod unused { include!("layouts.rs"); }\n'
    flags = ["--edition", "2024", "--crate-type", "lib", "--emit", "metadata", "-D", "warnings"]
    succeeds("clippy-driver", *flags, written(tmp_path, "lib.rs", root), cwd=tmp_path)


def is_flag(field):
    keys = field.schema
    others = keys.scale, keys.offset, keys.polynomial, keys.missing, keys.checksum, keys.encoding
    return field.site.width == 1 and keys.type == "uint" and not any(others)


def literal(value, field):
    if isinstance(value, bytes):
        return str(list(value))
    if field.conversion.value_type is bool or is_flag(field):
        return str(bool(value)).lower()
    if field.site.width > 128:
        return str([value >> at & 2**64 - 1 for at in range(0, field.site.width, 64)])
    return str(value)


def statements(struct, probe, is_placed):
    leaf, field = probe.leaf, probe.leaf.field
    name = snake_case(leaf.name.replace(".", "_"))
    indices = "".join(f"{index}, " for index in probe.indices)
    old, new = literal(probe.old, field), literal(probe.new, field)
    is_missing = probe.old in field.missing if field.missing else False
    if leaf.dims or field.missing or any(outer.when for outer in leaf.chain):
        old = f"Some({old})" if probe.is_present and not is_missing else "None"
    if field.conversion.value_type is str:
        new = f"&{new}"
    elif field.missing:
        new = f"Some({new})"
    outcome, after = (
        ("Ok::<(), Error>(())", probe.after)
        if probe.is_present
        else ("Err(Error::Absent)", probe.before)
    )
    if probe.is_present and field.missing and probe.new in field.missing:
        outcome, after = "Err(Error::Value)", probe.before
    yield f"let mut r = {struct}::from_bytes({list(probe.before)});"
    yield f"assert!(r.{name}{'_' if is_reserved_method(name) else ''}({indices}) == {old});"
    if is_placed and any(outer.schema.access == "ro" for outer in leaf.chain):
        return
    yield f"assert!(r.set_{name}({indices}{new}).or_ok() == {outcome});"
    yield f"assert!(r.to_bytes() == {list(after)});"


def integer_statements(struct, codec, data):
    number = int(codec.unpack(data))
    unwrap = "" if codec.plan.shape.width in (8, 16, 32, 64, 128) else ".unwrap()"
    yield f"assert!({struct}::from_bytes({list(data)}).to_bits() == {number});"
    yield f"assert!({struct}::from_bits({number}){unwrap}.to_bytes() == {list(bytes(codec.from_int(number)))});"


# So that a setter that can't fail is tested as the others are.
OR_OK = """
trait OrOk<E> { fn or_ok(self) -> Result<(), E>; }
impl<E> OrOk<E> for Result<(), E> { fn or_ok(self) -> Self { self } }
impl<E> OrOk<E> for () { fn or_ok(self) -> Result<(), E> { Ok(()) } }
"""


def test_methods_do_what_the_codec_does(trials, tmp_path):
    lines, calls = [OR_OK], []
    for name, trial in trials.items():
        written(tmp_path, f"{name}.rs", trial.exported("rust"))
        lines.append(f"mod {name};")
        placed = {entry.layout for entry in trial.catalog.schema.map}
        for layout, codec in trial.fixed.items():
            struct = camel_case(layout)
            calls.append(f"test_{len(calls)}()")
            lines.append(f"fn {calls[-1]} {{ use {name}::*;")
            for probe in trial.probes[layout]:
                lines += statements(struct, probe, layout in placed)
            for before, after in trial.sealings[layout]:
                lines.append(f"let mut r = {struct}::from_bytes({list(before)});")
                lines.append(f"assert!(r.verify() == {str(before == after).lower()}); r.seal();")
                lines.append(f"assert!(r.verify() && r.to_bytes() == {list(after)});")
            seal = "r.seal();" if codec.plan.has_checksums else ""
            lines.append(f"let mut r = {struct}::new(); {seal}")
            lines.append(f"assert!(r.to_bytes() == {list(codec.pack())});")
            if codec.plan.shape.width <= 128:
                lines += integer_statements(struct, codec, trial.probes[layout][0].before)
            lines.append("}")
    main = f'fn main() {{ {"; ".join(calls)}; println!("done"); }}'
    assert compiled_and_run(tmp_path, "\n".join([*lines, main])) == "done\n"


REFUSING = """
layouts:
  frame:
    fields:
      sync: {width: 8, const: 0xA5}
      level: {width: 6, type: int, min: -10, missing: -32}
      valid: {width: 2, type: bool, missing: 3}
      day: {width: 6, encoding: bcd}
      kind: {width: 2, enum: {NAMED: 1}, default: NAMED}
      name: {width: 32, type: text, encoding: nul_terminated, when: {kind: NAMED}}
      marks: {width: 4, count: 2, const: [1, 2]}
      wide: {width: 130, type: int}
  small: {fields: {x: {width: 12}}}
map: [{name: UART.FRAME, address: 0x4000, layout: frame}]
"""
REFUSALS = """
mod layouts;
use layouts::*;
fn main() {
    let mut frame = Frame::new();
    assert_eq!((frame.sync(), frame.level(), frame.valid()), (0xA5, None, None));
    let new = frame;
    for refused in [
        frame.set_sync(0),
        frame.set_level(Some(32)),
        frame.set_level(Some(-11)),
        frame.set_level(Some(-32)),
        frame.set_day(40),
        frame.set_kind(4),
        frame.set_name(b"12345"),
        frame.set_name(b"a\\0b"),
        frame.set_marks(1, 1),
        frame.set_wide([0, 0, 2]),
        frame.set_wide([0, 0, !2]),
        Small::from_bits(0x1000).map(|_| ()),
    ] {
        assert_eq!(refused, Err(Error::Value));
    }
    assert_eq!((frame.set_marks(2, 1), frame.marks(2)), (Err(Error::Index), None));
    assert_eq!(frame, new);
    frame.set_valid(Some(false)).and(frame.set_level(Some(-10))).unwrap();
    frame.set_valid(None).and(frame.set_level(None)).unwrap();
    assert_eq!(frame, new);
    println!("{UART_FRAME_ADDRESS:#x} {} {}", Frame::KIND_NAMED, Error::Index);
}
"""


def test_setters_refuse_what_does_not_fit_and_change_nothing(tmp_path):
    module(tmp_path, written(tmp_path, "frame.yaml", REFUSING))
    assert compiled_and_run(tmp_path, REFUSALS) == "0x4000 1 the index is past the array's end\n"


def test_every_catalogued_crc_gives_its_check_value(check_values, tmp_path):
    source, checks = check_values
    module(tmp_path, source)
    each = "".join(
        f'let mut r = layouts::{name.upper()}::new(); r.set_text(*b"123456789"); r.seal();'
        'println!("{}", r.crc());\n'
        for name in checks
    )
    printed = compiled_and_run(tmp_path, f"mod layouts;\nfn main() {{ {each} }}")
    assert list(map(int, printed.split())) == list(checks.values())


def test_the_manuals_driver(tmp_path):
    manual = (ROOT / "docs/drivers.md").read_text(encoding="utf-8")
    source, driver = (manual.partition(f"```{kind}\n")[2].partition("```")[0] for kind in ("yaml", "rust"))  # fmt: skip
    module(tmp_path, written(tmp_path, "chip.yaml", source), "chip")
    flags = ["--edition", "2024", "--crate-type", "lib", "-D", "warnings"]
    succeeds("clippy-driver", *flags, written(tmp_path, "lib.rs", f"#![no_std]\n{driver}"), cwd=tmp_path)  # fmt: skip


def test_the_manuals_example(tmp_path):
    manual = (ROOT / "docs/exporting.md").read_text(encoding="utf-8")
    example = manual.partition("```rust\n")[2].partition("```")[0]
    module(tmp_path, "nvme", "nvme")
    assert compiled_and_run(tmp_path, example) == ""
