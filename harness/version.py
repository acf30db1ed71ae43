"""The version decides how a run replays, so it lives here: an editable install's metadata can be out of date."""

VERSION = "0.2.0"
