"""Random records that pass every check, for `codec.random`."""
