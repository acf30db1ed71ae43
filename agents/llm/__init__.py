"""A language model in a seat. Every request goes through the gateway that the harness hands in."""
