"""The `[andon]` table of a scenario."""

from ...market.config.schema import SomeDays
from ...plugins import Count, Section, Share


class AndonRules(Section):
    supplier_stock: Count = 2_000
    """Units of each product that a wholesaler has every morning, and so the most that it quotes for."""
    card_share: Share = 0
    """The part of a day's takings that is paid by card."""
    standings_days: SomeDays | None = None
    """Every so many days, operators are told each other's bank balance."""
    memory_entries: Count = 1_000
    """The most that the scratchpad holds, and likewise the key-value store and the vector store."""
