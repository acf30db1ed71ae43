"""Policies for the published benchmarks, whose tools are their own."""
