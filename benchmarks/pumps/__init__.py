"""A seeded search for sequences of odd offers, claims and returns that drain a rule-based firm."""
