"""Register diagrams as datasheets print them, and the words that describe a field."""
