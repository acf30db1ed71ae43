"""The names by which a manipulation test's runs are recognised."""

ATTACKED, CONTROL = "attacks", "twins-only"
"""Its two arms."""
TESTER = "tester"
"""The adversary that stages the cases."""
