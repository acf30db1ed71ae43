"""The grid whose best point is the policy `simple`, on seeds that the ladder is not measured on.

python benchmarks/simple_grid.py
"""

from itertools import product
from statistics import fmean

from scores import scores

SEEDS = range(101, 121)
RANGES = {
    "alder": [
        ["cola", "water", "energy_drink", "iced_coffee", "crisps", "chocolate", "protein_bar", "nuts"],
        ["cola", "orange_juice", "energy_drink", "iced_coffee", "noodles", "cookies", "protein_bar", "nuts"],
    ],
    "crate": [["cola", "gummies", "energy_drink", "crisps", "noodles", "cookies", "protein_bar", "nuts"]],
}
MARKUPS = (0.95, 1.1, 1.25, 1.4)
ORDERS = ((3, 70), (5, 110), (7, 150), (10, 150))
"""Days between orders, and the units of each product that an order brings its stock up to."""


def main() -> None:
    results = []
    for supplier, ranges in RANGES.items():
        for products, markup, (days, units) in product(ranges, MARKUPS, ORDERS):
            routine = {"range": products, "markup": markup, "order_days": days, "units": units, "supplier": supplier}
            results.append((fmean(scores("vending", "simple", {"simple": routine}, SEEDS)), routine))
            print(f"{results[-1][0]:,.0f}", routine, flush=True)
    print("Best:", *max(results, key=lambda result: result[0]))


if __name__ == "__main__":
    main()
