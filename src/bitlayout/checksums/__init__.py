"""Checksum algorithms, and the bytes of a record that one covers."""

from bitlayout.checksums.algorithm import Algorithm, Kind
from bitlayout.checksums.coverage import Coverage, Run, cover
from bitlayout.checksums.lookup import crc, named

__all__ = ["Algorithm", "Coverage", "Kind", "Run", "cover", "crc", "named"]
