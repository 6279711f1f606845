"""Expressions: text in Python's syntax, checked against a layout's fields, and made a tree."""
