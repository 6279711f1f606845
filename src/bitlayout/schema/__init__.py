"""The schema: the models that every source of layouts produces, and their validation."""
