"""Answering letters by rules: each typed request gets a paragraph, in the firm's own voice."""
