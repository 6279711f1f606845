"""Many sequential records at once, as an Arrow table and back.

`buckets.py` lays out a table. The walker finds each record's parts, and those of one bucket are
gathered into one buffer. A block's buffer holds records of a fixed layout, which the bulk programs
decode; what is left is to wrap their columns in lists and structs.
"""
