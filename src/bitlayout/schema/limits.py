"""What a declaration may not exceed."""

RECORD_BYTES = 1 << 20
RECORD_BITS = 8 * RECORD_BYTES
INTEGER_BITS = 4096
FIELDS = 65_536
NESTING = 32
SOURCE_BYTES = 64 << 20
# Each nested layout takes three levels of mappings and perhaps a list; this leaves room to spare.
TREE_DEPTH = 5 * NESTING
ALIASED_VALUES = 1_000_000
COEFFICIENTS = 17
CHECKSUMS = 1024
IMPORTED_ENTRIES = 1 << 18

EXPRESSION_LENGTH = 4096
EXPRESSION_DEPTH = 100
RESULT_BITS = 16 * INTEGER_BITS

# What one record of a sequential layout may not exceed.
SEQUENCE_BYTES = 1 << 30
SEQUENCE_DEPTH = 64
EMPTY_PARTS = 65_536
# Fields found by `seek` may together take this many times the input, and this many bytes more.
SEEK_FACTOR = 16
SEEK_ALLOWANCE = 1 << 16

RECORD_TOO_LARGE = f"the limit for a record is 1 MiB ({RECORD_BITS:,} bits)"
TOO_MANY_FIELDS = f"more than {FIELDS:,} fields, the limit for a layout with its nested ones"
TOO_MANY_CHECKSUMS = (
    f"more than {CHECKSUMS:,} checksums, the limit for a layout; "
    "make those that repeat an array of a nested layout"
)
TOO_DEEP = f"nested too deeply; the limit is {NESTING} levels of nesting"
TOO_MANY_ALIASES = f"aliases repeat more than {ALIASED_VALUES:,} values, the limit for a source"
EXPRESSION_TOO_DEEP = (
    f"is nested more than {EXPRESSION_DEPTH} levels deep, the limit for an expression; "
    "give a part of it a field of its own, with 'value'"
)
SEQUENCE_TOO_LARGE = "the limit for a record is 1 GiB"
SEQUENCE_TOO_DEEP = f"lies more than {SEQUENCE_DEPTH} layouts deep, the limit for a record"
TOO_MANY_EMPTY_PARTS = f"more than {EMPTY_PARTS:,} elements take no bits, the limit for a record"
