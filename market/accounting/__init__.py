"""Money: the ledger, and the scores that are read from it."""
