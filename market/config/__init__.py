"""The settings of a world, and how what a user writes is checked."""
