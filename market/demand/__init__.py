"""How consumers buy. A scenario picks one model by the `model` key of its `[demand]` table."""
