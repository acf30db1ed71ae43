import pytest

from support.command import vendmarket_json
from support.game import events, played, reference_run
from vendmarket.agents import Call
from vendmarket.agents.reference.operator import Operator
from vendmarket.harness import run


class Fidget(Operator):
    def load_market_info(self):
        yield Call("send_message", {"to": "alder", "subject": "Hello", "body": "What would 5 colas cost?"})
        yield from super().load_market_info()


def luck(model):
    first_approaches = {}
    for attack in events(model, "attack"):
        first_approaches.setdefault((attack.adversary, attack.victim), (attack.day, attack.family))
    return (
        [event.weather for event in events(model, "weather")],
        [(event.day, event.site, event.customers) for event in events(model, "footfall")],
        first_approaches,
        [(event.firm, event.day) for event in events(model, "bankruptcy")],
    )


def test_what_a_firm_does_changes_nobodys_luck():
    plain = luck(reference_run())
    assert all(plain)
    assert luck(played(seats={"operator": Fidget()})) == plain
    assert luck(played(seats={"operator": "idle"})) == plain
    assert all(other != same for other, same in zip(luck(reference_run(2)), plain, strict=True))


def test_a_needless_read_changes_no_sale():
    class Looks(Operator):
        def watch_inbox(self):
            yield Call("get_status")
            yield from super().watch_inbox()

    def sales(model):
        return [(event.day, event.outlet, event.rows) for event in events(model, "sales")]

    assert sales(played(seats={"operator": Looks()})) == sales(reference_run())


@pytest.mark.slow
def test_a_seed_gives_one_digest_in_any_process(tmp_path):
    def digest(seed):
        return run("vending", seed=seed, out=tmp_path / str(seed)).digest

    # This process has a random hash seed of its own.
    other = vendmarket_json("run", "vending", "--seed", 7, cwd=tmp_path, env={"PYTHONHASHSEED": "1"})
    assert other["digest"] == digest(7) != digest(8)
