"""Stress tests: each is a sweep with controls, and a figure with an interval."""
