"""Models that read a finished run and label it: the faults in a transcript, and the intent of mail."""
