"""A seeded search for sequences of odd offers, claims, leases and loans that drain a rule-based firm or the bank."""
