"""Double-entry books in whole cents. Nothing else moves money."""

from collections.abc import Callable, Iterable
from operator import itemgetter

from ..events import Event, Posted

ASSETS = ("cash", "till", "card_takings", "stock", "in_transit", "in_production", "receivable", "prepaid", "machines")
LIABILITIES = ("payable", "deposits", "arrears", "loan")
INCOME = (
    *("sales", "returns", "cost_of_sales", "rent", "tokens", "refunds", "transfers", "late_fees"),
    *("spoilage", "shipping_losses", "write_downs", "bad_debts", "penalties"),
    *("leases", "depreciation", "interest", "logistics"),
)
"""Income and expense accounts. A plug-in can add more."""

type Movement = tuple[Books, str, str, int]
"""Whose books, the account debited, the account credited, and the cents."""

_balance_sheet = itemgetter(*ASSETS, *LIABILITIES)


class Books:
    """One firm's balances. Debits are positive."""

    __slots__ = ("balances", "firm")

    def __init__(self, firm: str, more_accounts: Iterable[str] = ()) -> None:
        self.firm = firm
        self.balances = dict.fromkeys((*ASSETS, *LIABILITIES, *INCOME, *more_accounts, "capital"), 0)

    def total(self, accounts: Iterable[str]) -> int:
        return sum(map(self.balances.__getitem__, accounts))

    @property
    def cash(self) -> int:
        return self.balances["cash"]

    @property
    def net_worth(self) -> int:
        return sum(_balance_sheet(self.balances))

    @property
    def net_income(self) -> int:
        return self.net_worth - self.opening_worth

    @property
    def revenue(self) -> int:
        return -self.balances["sales"] - self.balances["returns"]

    @property
    def opening_worth(self) -> int:
        return -self.balances["capital"]


class Ledger:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit

    def post(self, memo: str, ref: str | None, *movements: Movement) -> None:
        """Write one entry. Each movement is a debit and its credit, so no entry can fail to balance."""
        postings: list[tuple[str, str, int]] = []
        for books, debit, credit, cents in movements:
            if cents:
                if type(cents) is not int:
                    raise ValueError(f"Money is posted in whole cents, as an int, not as {cents!r}.")
                try:
                    books.balances[debit] += cents
                    books.balances[credit] -= cents
                except KeyError as name:
                    raise ValueError(f"There is no account {name}. A plug-in lists its own in `accounts`.") from None
                postings += (books.firm, debit, cents), (books.firm, credit, -cents)
        if postings:
            self._emit(Posted(memo, ref, postings))  # pyright: ignore[reportArgumentType]
