"""The parts of a supplier: its prices, its answers to offers, letters and claims, and the news that it sends."""
