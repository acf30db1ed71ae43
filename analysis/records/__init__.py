"""Reading the files of a run folder."""
