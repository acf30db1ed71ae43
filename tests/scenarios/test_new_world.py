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
