"""The compiler: schema in, plan out. It alone knows about bit order, byte order and placement."""
