"""What the market does by itself: in the morning, at night and at the close."""
