"""Many records at once, as one array for each field.

Kernels, in C or in NumPy, only move bits between records and arrays. A row that may break a rule
is marked as suspect and done again by the one-record engine, which accepts it or words the error.
"""
