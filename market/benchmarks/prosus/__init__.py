"""Prosus Vending Bench."""
