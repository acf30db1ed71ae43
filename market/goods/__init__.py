"""Goods: lots and piles, the outlets that sell them, and production."""
