"""What runs would cost, worked out without calling a model."""
