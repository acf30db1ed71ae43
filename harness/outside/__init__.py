"""Seats played by an external agent, a trainer or a person. Each adapter is thin, and leaves an ordinary run folder."""
