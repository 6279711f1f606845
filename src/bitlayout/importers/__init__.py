"""Other tools' descriptions, turned into the ordinary schema and nothing else."""
