"""CoffeeBench."""
