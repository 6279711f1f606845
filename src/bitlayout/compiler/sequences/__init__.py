"""Sequential layouts to a small tree, whose leaves are the plans of their fixed runs."""
