"""A few requests that show whether a model will last a long run."""
