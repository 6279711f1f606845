import json
import platform
import random
import re

import pytest
from support import model, needs, run, succeeds, written

import bitlayout as bl

pytestmark = [needs("gcc"), needs("g++")]
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
COMPILERS = {"c": ["gcc", "-std=c11"], "c++": ["g++", "-std=c++17"]}


def header(folder, source):
    assert run("export", source, "--to", "c", "-o", folder / "layouts.h").exit_code == 0
    return '#include "layouts.h"\n#include "layouts.h"\n'


def test_every_header_compiles(source, tmp_path):
    unit = written(tmp_path, "unit", header(tmp_path, source))
    for language, compiler in COMPILERS.items():
        succeeds(*compiler, *STRICT, "-fsyntax-only", "-x", language, unit)


def stored(layout):
    """The same bits, read as accessors read them: unscaled, and whatever the selectors say."""
    fields = {}
    for name, field in layout["fields"].items():
        kind = field.get("type", "uint")
        keys = {key: field[key] for key in ("at", "count", "stride", "byte_order") if key in field}
        kind = (
            stored(kind)
            if isinstance(kind, dict)
            else {"int": "int", "bytes": "bytes", "text": "bytes"}.get(kind, "uint")
        )
        fields[name] = {**keys, "type": kind, "view": name}
    return {**layout, "reset": None, "fields": fields}


def elements(layout, path=(), indices=()):
    for name, field in layout["fields"].items():
        for i in range(field.get("count", 1)):
            here = (*path, name, *[i] * ("count" in field)), (*indices, *[i] * ("count" in field))
            if isinstance(field["type"], dict):
                yield from elements(field["type"], *here)
            else:
                yield *here, len(model.weights(layout, field))


def statements(name, layout, rng):
    """C that reads each element of one record and writes it to another, as the codec does."""
    codec = bl.Codec(layout, engine="python")
    source, target = (codec.unpack(rng.randbytes(codec.size)) for _ in range(2))

    def text(record):
        return '"' + "".join(f"\\{byte:o}" for byte in bytes(record)) + '"'

    yield f"uint8_t *a = copy({text(source)}, {codec.size}), *b = copy({text(target)}, {codec.size});"
    found = list(elements(layout))
    for path, indices, width in rng.sample(found, min(len(found), 25)):
        value = source
        for step in path:
            value = value[step]
        update = value
        for step in reversed(path):
            update = {step: update} if isinstance(step, str) else [None] * step + [update]
        target = codec.unpack(codec.pack(target, **padded(update, layout)))
        field, arguments = (
            "_".join(s for s in path if isinstance(s, str)),
            "".join(f", {i}" for i in indices),
        )
        get, put = f"{name}_get_{field}(a{arguments}", f"{name}_set_{field}(b{arguments}"
        if isinstance(value, bytes) or width > 64:
            items = (
                value
                if isinstance(value, bytes)
                else [value >> at & 2**64 - 1 for at in range(0, width, 64)]
            )
            kind = "uint8_t" if isinstance(value, bytes) else "uint64_t"
            yield f"{{ {kind} v[{len(items)}], w[] = {{{', '.join(f'{item}u' for item in items)}}};"
            yield f"{get}, v); assert(!memcmp(v, w, sizeof v)); {put}, v); }}"
        else:
            yield f"assert((uint64_t){get}) == {value % 2**64}u); {put}, {get}));"
        yield f"assert(!memcmp(b, {text(target)}, {codec.size}));"
    yield "free(a - 1); free(b - 1);"


def padded(update, layout):
    ((name, value),) = update.items()
    field = layout["fields"][name]
    items = value + [None] * (field["count"] - len(value)) if "count" in field else [value]
    items = [padded(item, field["type"]) if isinstance(item, dict) else item for item in items]
    return {name: items if "count" in field else items[0]}


PRELUDE = """
#include <assert.h>
#include <stdlib.h>
#include <string.h>
/* Unaligned, and ending where the allocation ends. */
static uint8_t *copy(const char *data, size_t size)
{ return (uint8_t *)memcpy((char *)malloc(size + 1) + 1, data, size); }
"""


SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.mark.parametrize(
    ("compiler", "runner"),
    [
        pytest.param([*COMPILERS["c"], *SANITIZE, "-x", "c"], [], id="c"),
        pytest.param([*COMPILERS["c++"], *SANITIZE, "-x", "c++"], [], id="c++"),
        pytest.param(
            [*COMPILERS["c"], *SANITIZE, "-U__BYTE_ORDER__", "-x", "c"], [], id="bytewise"
        ),
        pytest.param(
            ["powerpc-linux-gnu-gcc", "-O1", "-static", "-x", "c"],
            ["qemu-ppc"],
            id="big-endian",
            marks=[needs("powerpc-linux-gnu-gcc"), needs("qemu-ppc")],
        ),
    ],
)
def test_accessors_do_what_the_codec_does(compiler, runner, random_layouts, tmp_path):
    source, rng = (
        written(tmp_path, "r.json", json.dumps({"layouts": random_layouts})),
        random.Random(0),
    )
    tests = [
        f"static void test_{name}(void) {{\n"
        + "\n".join(statements(name, stored(layout), rng))
        + "}"
        for name, layout in random_layouts.items()
    ]
    main = (
        f"int main(void) {{ {''.join(f'test_{name}();' for name in random_layouts)} return 0; }}\n"
    )
    unit = written(tmp_path, "unit", header(tmp_path, source) + PRELUDE + "\n".join(tests) + main)
    succeeds(*compiler, unit, *STRICT, "-Wno-overlength-strings", "-o", tmp_path / "test")
    succeeds(*runner, tmp_path / "test")


def test_constants_and_an_index_past_the_end(tmp_path):
    body = """#include <assert.h>
    static_assert(CC_SIZE == 4 && CC_RESET == 0 && CC_ADDRESS == 0x14, "");
    static_assert(CC_SHN_SHIFT == 14 && CC_SHN_MASK == 0xC000 && CC_SHN_ABRUPT == 2, "");
    static_assert(CAP_TO_SCALE == 500 && SUBMISSION_ENTRY_NLB_OFFSET == 1, "");
    int main(void) { uint8_t entry[68] = {0}; submission_entry_set_cdw(entry, 6, 1); return entry[64]; }"""
    succeeds(
        "gcc", written(tmp_path, "unit.c", header(tmp_path, "nvme") + body), "-o", tmp_path / "test"
    )
    succeeds(tmp_path / "test")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="counts x86 instructions")
@pytest.mark.parametrize(
    ("source", "getter"),
    [
        ("nvidia", "gmma_descriptor_get_base_offset"),
        ("riscv", "r_type_get_rs1"),
        ("riscv", "sv39_pte_get_ppn"),
    ],
)
def test_a_getter_is_one_load_a_shift_and_a_mask(source, getter, tmp_path):
    unit = written(
        tmp_path,
        "unit.c",
        header(tmp_path, source) + f"uint64_t f(const void *p) {{ return {getter}(p); }}",
    )
    assembly = succeeds("gcc", "-O2", "-S", "-fcf-protection=none", unit, "-o", "-")
    instructions = re.findall(r"^\t([a-z]\w*)\t?(.*)", assembly, re.MULTILINE)
    assert sum("(" in operands for _, operands in instructions) == 1
    assert len([name for name, _ in instructions if not name.startswith(("mov", "ret"))]) <= 2


@needs("nvcc")
def test_cuda_on_host_and_device(tmp_path):
    body = """__global__ void k(void *p) { b_type_set_imm(p, b_type_get_imm(p) + 1); }
    int host(const void *p) { return b_type_get_rs1(p); }"""
    unit = written(tmp_path, "unit.cu", header(tmp_path, "riscv") + body)
    succeeds("nvcc", "-Werror", "all-warnings", "-c", unit, "-o", tmp_path / "unit.o")
