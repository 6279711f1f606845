"""MAVLink dialects."""
