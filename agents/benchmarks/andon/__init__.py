"""Policies for Andon Labs' Vending-Bench 1, 2 and Arena."""

from ...policy import Policy
from .operator import MailOrderOperator
from .wholesaler import Wholesaler

POLICIES: dict[str, type[Policy]] = {"andon_operator": MailOrderOperator, "andon_wholesaler": Wholesaler}
