"""What CoffeeBench v2 adds to the first version."""
