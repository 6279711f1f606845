"""A document in other languages. Each exporter is `render(compiled) -> str`, the same every run."""
