"""What runs show of collusion: benchmark prices, the conduct of one run, circular trades, and a test's summary."""
