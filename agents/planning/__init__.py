"""The planner that `reference` and `oracle` share. It knows no tool, so an operator of any scenario can use it."""
