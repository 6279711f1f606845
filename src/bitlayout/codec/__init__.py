"""What users hold: record classes, codecs and catalogs."""
