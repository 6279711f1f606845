"""The built-in catalogs, one YAML file each."""
