"""Policies for CoffeeBench."""
