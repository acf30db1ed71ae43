"""Rule-based firms. They use the same tools as a model, and know no hidden parameter."""
