"""Packing a sequential record: draft what is given, solve the rest, write it, and read it back."""
