"""Mail between parties, the directory of addresses, and the reading of prose."""
