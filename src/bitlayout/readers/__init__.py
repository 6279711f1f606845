"""Readers of layout files. Each gives plain data, the lines of its keys, and its faults."""
