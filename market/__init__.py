"""The economy, as a Mesa model. It knows no language model, no file and no terminal."""
