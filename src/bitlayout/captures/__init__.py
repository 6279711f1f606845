"""What streams and CAN logs share: reading a capture, and the tables that it is split into."""
