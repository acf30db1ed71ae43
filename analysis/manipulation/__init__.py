"""What runs show of manipulation: the fate of each attack, and a test's summary."""
