"""Files of sequential records as rows, and back."""
