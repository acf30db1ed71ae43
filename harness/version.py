"""It decides how a run replays, so it is kept in the source: an editable install's metadata can be out of date."""

VERSION = "0.2.0"
