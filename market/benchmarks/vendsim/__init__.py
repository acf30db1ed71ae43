"""vendsim-vb2."""
