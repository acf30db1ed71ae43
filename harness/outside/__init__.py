"""Seats played by someone else's agent, trainer or hands. Each adapter is thin, and leaves an ordinary run folder."""
