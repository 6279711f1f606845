"""The C macros that registers' accessors expand to. Their names are short, as each use counts."""

_MOST_FIELDS = 32

_FIELDS = r"""
#ifndef BITLAYOUT_REGISTERS_1
#define BITLAYOUT_REGISTERS_1

/* Define these two first to add a base address, or to test a driver without the device. */
#ifndef BITLAYOUT_READ
#define BITLAYOUT_READ(TYPE, ADDRESS) (*(const volatile TYPE *)(uintptr_t)(ADDRESS))
#endif
#ifndef BITLAYOUT_WRITE
#define BITLAYOUT_WRITE(TYPE, ADDRESS, VALUE) \
    ((void)(*(volatile TYPE *)(uintptr_t)(ADDRESS) = (VALUE)))
#endif

#define bl_name(NAME) char NAME; /* Another header has this macro; export with --prefix. */
#define bl_check(F) char F##WIDTH, F##SHIFT, F##MASK; /* Clash; export with --prefix. */
#define bl_field(F) bl_check(F##_)
#define bl_four(F, a, b, c, d) \
    bl_check(F##a##_) bl_check(F##b##_) bl_check(F##c##_) bl_check(F##d##_)
#define bl_register(R) char R##_SIZE, R##_RESET, R##_ADDRESS; /* Clash; export with --prefix. */

/* The `| 0` refuses a pointer, which a cast alone would take. */
#define bl_number(x) ((uint64_t)((x) | 0))
#define bl_ones(width) (UINT64_MAX >> (64 - (width)))
#define bl_of(r, shift, width) ((bl_number(r) >> (shift)) & bl_ones(width))
#define bl_with(r, x, shift, width) \
    ((bl_number(r) & ~(bl_ones(width) << (shift))) | ((bl_number(x) & bl_ones(width)) << (shift)))
#define bl_modify(R, keep, force, ...) \
    R##write(bl_fields(R##with_, (R##read() & keep) | force, __VA_ARGS__))
#define bl_write(TYPE, ADDRESS, value) BITLAYOUT_WRITE(TYPE, ADDRESS, (TYPE)bl_number(value))
"""

_PARTS = r"""
#ifndef BITLAYOUT_PARTS_1
#define BITLAYOUT_PARTS_1

/* A register that is wider than its bus takes several accesses, from its lowest address up. */

#define bl_read_parts(TYPE, ADDRESS, step, big) \
    ((TYPE)bitlayout_read_parts(ADDRESS, sizeof(TYPE), step, big))
#define bl_write_parts(TYPE, ADDRESS, step, big, value) \
    bitlayout_write_parts(ADDRESS, sizeof(TYPE), step, big, bl_number(value))

static inline uint64_t bitlayout_read_parts(uint64_t address, size_t size, size_t step, int big)
{
    uint64_t value = 0;
    for (size_t at = 0; at < size; at += step) {
        uint64_t part = step == 1 ? BITLAYOUT_READ(uint8_t, address + at)
            : step == 2 ? BITLAYOUT_READ(uint16_t, address + at)
            : BITLAYOUT_READ(uint32_t, address + at);
        value |= part << 8 * (big ? size - step - at : at);
    }
    return value;
}

static inline void bitlayout_write_parts(
    uint64_t address, size_t size, size_t step, int big, uint64_t value)
{
    for (size_t at = 0; at < size; at += step) {
        uint64_t part = value >> 8 * (big ? size - step - at : at);
        if (step == 1) bl_write(uint8_t, address + at, part);
        else if (step == 2) bl_write(uint16_t, address + at, part);
        else bl_write(uint32_t, address + at, part);
    }
}

#endif
"""


def needed_by(body: str) -> str:
    if "\nstruct bl_" not in body:
        return ""
    lines = [_FIELDS, *_typed_forms(), "", *_field_lists(), "", "#endif", ""]
    return "\n".join(lines) + (_PARTS if "_parts(uint" in body else "")


def _typed_forms() -> list[str]:
    return [
        f"#define bl_{verb}{bits}(...) ((uint{bits}_t)bl_{verb}(__VA_ARGS__))"
        for verb in ("of", "with")
        for bits in (8, 16, 32, 64)
    ]


def _field_lists() -> list[str]:
    """The preprocessor has no loop, so there is a macro for each number of arguments."""
    counts = range(2 * _MOST_FIELDS, 0, -1)
    return [
        "/* `r` with each named field set to the value after its name. One argument is a value. */",
        "#define bl_fields(set, r, ...) \\",
        f"    bl_choose(__VA_ARGS__, {', '.join(map(str, counts))}, 0)(set, r, __VA_ARGS__)",
        f"#define bl_choose({', '.join(f'a{n}' for n in counts)}, n, ...) bl_fields##n",
        "#define bl_fields1(set, r, value) (value)",
        "#define bl_fields2(set, r, f, x) set##f(r, x)",
        *(
            f"#define bl_fields{n}(set, r, f, x, ...) "
            f"bl_fields{n - 2}(set, set##f(r, x), __VA_ARGS__)"
            for n in range(4, 2 * _MOST_FIELDS + 1, 2)
        ),
    ]
