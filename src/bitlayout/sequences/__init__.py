"""Records that vary in size: finding their parts, reading them, packing and editing them."""
