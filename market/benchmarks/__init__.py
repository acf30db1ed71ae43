"""What only one published benchmark needs. There, and only there, its own rules override the market's."""
