"""Policies for Andon Labs' Vending-Bench 1, 2 and Arena."""
