"""Kaitai Struct's .ksy files, as sequential layouts."""
