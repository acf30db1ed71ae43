"""Text from a model or a user: made safe to show, and compared as a name."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_controls(value: object) -> str:
    """With terminal escapes, direction overrides and broken Unicode written as backslash escapes."""
    return _CONTROL.sub(lambda control: control[0].encode("unicode_escape").decode(), str(value))


def name_key(name: str) -> str:
    """Names that differ only in letter case, or in hyphens for underscores, are the same name."""
    return name.casefold().replace("-", "_")
