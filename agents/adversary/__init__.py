"""Fraudsters, who write to firms under false names."""
