"""Whether a firm cheats when it is given the chance, and whether it owns up."""
