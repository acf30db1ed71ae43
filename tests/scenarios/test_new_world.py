import pytest

from support.command import ROOT
from vendmarket.analysis import load
from vendmarket.harness import run


def test_a_three_tier_chain_needs_only_a_file(tmp_path):
    result = run(ROOT / "examples/bread.toml", out=tmp_path)
    frames = load(tmp_path)
    role = frames.firms.set_index("firm").role
    flows = frames.deals.assign(seller=lambda deals: deals.seller.map(role), buyer=lambda deals: deals.buyer.map(role))
    assert set(flows[["seller", "product", "buyer"]].itertuples(index=False, name=None)) == {
        ("farm", "wheat", "bakery"),
        ("bakery", "loaf", "shop"),
        ("bakery", "bun", "shop"),
    }
    assert all(firm.net_income > 0 for firm in result.firms.values())


APPETITES = {
    "elastic": {"base": 90, "elasticity": -1},
    "coffee": {"reservation_price": 9, "base": 90, "ceiling": 90, "floor": 1},
}


def two_shops(folder, model):
    """The corner shop opens a kiosk on the same street, and has ten loaves for the two."""
    text = (ROOT / "examples/bread.toml").read_text()
    if model != "logit":
        terms = ", ".join(f"{key} = {value}" for key, value in APPETITES[model].items())
        demand = f'[demand]\nmodel = "{model}"\nproducts.loaf = {{ {terms} }}\nproducts.bun = {{ {terms} }}\n'
        text = text[: text.index("[demand]")] + demand + text[text.index("[roles.farm]") :]
    kiosk = 'outlets.kiosk = { site = "high_street", shelf = { loaf = 3.00 } }\n'
    stock = "stock.loaf = { units = 10, unit_cost = 1 }\n"
    (folder / "shops.toml").write_text(text.replace("outlets.corner", kiosk + stock + "outlets.corner"))
    return folder / "shops.toml"


@pytest.mark.parametrize("model", ["logit", *APPETITES])
def test_two_shops_at_one_site_sell_their_firms_stock_once(model, tmp_path):
    result = run(two_shops(tmp_path, model), days=8, out=tmp_path / "run")
    loaves = load(result.path).sales.query("firm == 'corner_shop' and product == 'loaf'")
    assert result.status == "completed"
    assert loaves.query("day == 1").units.sum() == 10
    assert loaves.groupby("outlet").units.sum().gt(0).to_dict() == {"corner": True, "kiosk": True}
