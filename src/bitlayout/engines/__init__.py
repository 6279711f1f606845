"""The two engines that run a plan, one record at a time.

The Python engine states every rule and words every error. The native engine does the common cases
and, whenever it meets anything else, repeats the call on its Python twin.
"""
