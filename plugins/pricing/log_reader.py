"""What analysis must know of the pricing game."""

from ...plugins import LogReader


class PricingLogReader(LogReader):
    def sells_to_order(self) -> bool:
        return "sales_to_order" in self.run.scenario["steps"]["night"]
