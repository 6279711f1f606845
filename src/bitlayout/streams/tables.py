"""Pickles of release 0.1 look for these two here."""

from bitlayout.captures.tables import Reject, Tables

__all__ = ["Reject", "Tables"]
