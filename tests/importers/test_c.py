"""Imported structs against what the compiler really writes."""

import random
import shutil
import sys

import pytest
from elftools.elf.elffile import ELFFile
from support import needs, problems, succeeds, warned, written

import bitlayout as bl

pytestmark = [needs("gcc"), pytest.mark.skipif(sys.platform != "linux", reason="needs ELF")]

HEADER = """
#pragma once
typedef unsigned short __be16;
typedef enum { IDLE, BUSY = 2, FAILED = -1 } state;
typedef struct { signed char x : 3; unsigned y : 9; } point;
struct __attribute__((packed)) frame {
    unsigned char kind : 3;
    long long stamp : 62;
    int : 4;
    state now : 3;
    __be16 port;
    const volatile point corners[2];
    union { unsigned all; struct { unsigned short low, high; }; float real; };
    struct { _Bool ok; } status;
    unsigned char grid[2][2];
    char name[4];
    char tail[];
};
typedef struct frame frame_t;
"""
VALUE = """{ .kind = 5, .stamp = -123456789012345, .now = FAILED, .port = %s, .corners = {{-2, 300}, {1, 2}},
    .low = 0x1234, .high = 0x3456, .status = {1}, .grid = {{1, 2}, {3, 4}}, .name = "ab" }"""


def initialised(folder, compiler, flags, header, kind, initialiser):
    """The bytes that the compiler stores for this value."""
    source = written(folder, "value.c", f'#include "{header}"\n{kind} value = {initialiser};')
    succeeds(
        compiler,
        *flags.split(),
        "-fno-zero-initialized-in-bss",
        "-G0" * ("powerpc" in compiler) or "-w",
        "-c",
        source,
        "-o",
        folder / "value.o",
    )
    with (folder / "value.o").open("rb") as file:
        return ELFFile(file).get_section_by_name(".data").data()


@pytest.mark.parametrize("flags", ["-gdwarf-2", "-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "powerpc-linux-gnu-gcc"])
def test_every_kind_of_member(compiler, flags, tmp_path, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    monkeypatch.setenv("CC", compiler)
    monkeypatch.setenv("CFLAGS", flags)
    header = written(tmp_path, "frame.h", HEADER)
    port = "0x1f90" if "powerpc" in compiler or sys.byteorder == "big" else "0x901f"
    data = initialised(tmp_path, compiler, flags, header, "frame_t", VALUE % port)
    catalog = bl.load(header)
    values = {
        "kind": 5,
        "stamp": -123456789012345,
        "now": -1,
        "port": 8080,
        "low": 0x1234,
        "high": 0x3456,
        "corners": ({"x": -2, "y": 300}, {"x": 1, "y": 2}),
        "status": {"ok": True},
        "grid": (1, 2, 3, 4),
        "name": "ab",
    }
    assert catalog["frame"].pack(values) == catalog["frame_t"].pack(values) == data
    found = catalog["frame"].unpack_dict(data)
    assert (found.keys() - values.keys(), found["now"].name) == ({"all", "real"}, "FAILED")
    assert warned(catalog, "frame.tail", "no fixed length")


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("linux/ip.h", ["iphdr"]),
        ("linux/tcp.h", ["tcphdr", "tcp_info"]),
        ("fenv.h", ["fenv_t"]),
        (
            "linux/perf_event.h",
            ["perf_event_attr", "perf_branch_entry", "perf_event_mmap_page", "perf_mem_data_src"],
        ),
        (
            "linux/cdrom.h",
            ["cdrom_subchnl", "cdrom_tocentry", "request_sense", "dvd_layer", "disc_information"],
        ),
    ],
)
def test_every_integer_of_the_systems_bit_field_structs(
    header, names, flags, tmp_path, monkeypatch
):
    monkeypatch.setenv("CFLAGS", flags)
    path, rng = written(tmp_path, "system.h", f"#include <{header}>\n"), random.Random(0)
    catalog, kinds, cases = (
        bl.load(path),
        {"fenv_t": "", "disc_information": "", "perf_mem_data_src": "union"},
        [],
    )
    for name in names:
        codec = catalog[name]
        for member, field in codec.schema.fields.items():
            if field.type in ("uint", "int") and not field.count:
                value = rng.getrandbits(field.width) | 1 << field.width - 1 | 1
                value -= 2**field.width * (field.type == "int")
                stored = (
                    f"__builtin_bswap{field.width}({value}ull)"
                    if field.byte_order
                    else f"{value}ull"
                )
                cases.append(
                    (
                        f"{kinds.get(name, 'struct')} {name}",
                        member,
                        stored,
                        codec.pack({member: value}),
                    )
                )
    body = "".join(
        f"{{ static {kind} v; v.{member} = {stored}; fwrite(&v, sizeof v, 1, f); }}"
        for kind, member, stored, _ in cases
    )
    source = f'#include <stdio.h>\n#include "{path}"\nint main(void) {{ FILE *f = fopen("out", "wb"); {body} }}'
    succeeds("gcc", "-w", written(tmp_path, "main.c", source), "-o", tmp_path / "main")
    succeeds(tmp_path / "main", cwd=tmp_path)
    assert len(cases) > 1
    assert (tmp_path / "out").read_bytes() == b"".join(case[-1] for case in cases)


def test_a_struct_stored_in_the_other_byte_order(tmp_path):
    text = 'struct __attribute__((scalar_storage_order("big-endian"))) s { unsigned a : 3, b : 17; short c; };'
    header = written(tmp_path, "s.h", text)
    data = initialised(tmp_path, "gcc", "", header, "struct s", "{5, 70000, -2}")
    assert bl.load(header)["s"].unpack_tuple(data) == (5, 70000, -2)


@needs("g++")
def test_cpp(tmp_path):
    text = """namespace hw { struct Base { unsigned char id; };
    struct Reg : Base { static int shared; enum class Mode : unsigned char { A, B } mode : 2; void f(); }; }"""
    values = bl.load(written(tmp_path, "r.hpp", text))["hw::Reg"].unpack_dict(b"\7\1")
    assert (list(values), values["id"], values["mode"].name) == (["id", "mode"], 7, "B")


def test_elf_files_and_failures(tmp_path, monkeypatch):
    source = written(tmp_path, "m.c", "struct s { short a : 5; } v; int main(void) { return 0; }")
    succeeds("gcc", "-g", source, "-o", tmp_path / "firmware")
    succeeds("gcc", "-c", source, "-o", tmp_path / "bare.o")
    assert bl.load(tmp_path / "firmware")["s"].unpack_tuple(b"\x1f\0") == (-1,)
    for path, words in (
        (tmp_path / "bare.o", "compile it with -g"),
        (written(tmp_path, "a.elf", "text"), "not a readable ELF file"),
        (written(tmp_path, "a.h", "struct s { mystery a; };"), "mystery"),
        (written(tmp_path, "b.h", "#define A 1"), "no layout"),
    ):
        assert words in problems(path)[0].message
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "set $CC" in problems(tmp_path / "b.h")[0].message
