"""A layout as a part of another library's declarations."""
