"""What the tests of pages share."""

NASTY = '<!--<script></script><img src=x onerror=alert(1)><a href="x">b</a>&lt;%{x}\x1b[31m=cmd()'
AS_TEXT = NASTY.replace("\x1b", "\\x1b")
"""How a page must show it."""


def traces(page, figure):
    return page.eval_on_selector(f"#{figure} .plot", "plot => plot.data")
