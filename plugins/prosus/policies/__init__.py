"""Policies for Prosus Vending Bench."""
