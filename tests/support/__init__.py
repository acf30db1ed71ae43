"""Shared by the tests: a market played by hand, the checks of its books, and loopback model servers."""
