"""What analysis must know of the pricing game."""

from ...analysis.records.log_reader import LogReader


class PricingLogReader(LogReader):
    def sells_to_order(self) -> bool:
        return "sales_to_order" in self.run.scenario["steps"]["night"]
