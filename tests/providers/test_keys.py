"""Where a key goes, and that no variable of the environment changes play."""

import json

import pytest

from support.chat import ChatServer, calls, error, in_turn
from support.models import play
from support.wires import STRICT_SERVERS
from vendmarket.analysis import load
from vendmarket.harness import InputError, run

KEY = "sk-planted-0123456789"
USUAL = ["ANTHROPIC", "OPENAI", "GEMINI", "OPENROUTER", "MISTRAL"]


def elsewhere(server):
    return server.url.replace("127.0.0.1", "models.example")


def test_the_environment_never_changes_play(tmp_path, monkeypatch):
    def played(name):
        letter = {"to": "alder", "subject": "Hi", "body": "Do you have anything cheaper for shop-2026-north-01?"}
        offer = {"to": "alder", "side": "buy", "lines": [{"product": "cola", "quantity": 48, "unit_price": 1}]}
        with ChatServer(in_turn(calls(("send_message", letter), ("make_offer", offer)))) as server:
            return play(server, tmp_path / name, days=3).digest

    plain = played("plain")
    for name, value in {"OPENAI_API_KEY": "anything", "SORT_KEY": "quantity", "A_TOKEN": "shop-2026-north-01"}.items():
        monkeypatch.setenv(name, value)
    assert played("with variables") == plain
    assert load(tmp_path / "with variables").actions.query("firm == 'operator'").ok.all()


def test_the_environment_never_changes_a_scripts_name(tmp_path, monkeypatch):
    monkeypatch.setenv("SORT_KEY", "quantity")
    (script := tmp_path / "quantity.jsonl").write_text('{"tool": "get_status"}')
    assert run("vending", f"script:{script}", days=1, out=tmp_path / "run").status == "completed"


def test_a_key_that_a_server_echoes_is_kept_out_of_the_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ChatServer(in_turn(calls("get_status") | {"content": f"You sent {KEY}"}, error(401, KEY))) as server:
        play(server, tmp_path)
    assert KEY not in "".join(path.read_text() for path in tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("wire", STRICT_SERVERS)
def test_the_usual_key_goes_in_clear_only_to_loopback_or_where_it_is_named(wire, tmp_path, monkeypatch):
    def gets_the_key(name, **options):
        assert play(server, tmp_path / name, **options).status == "completed"
        return KEY in json.dumps(server.headers_seen[-1])

    for provider in USUAL:
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    with wire(in_turn()) as server:
        assert gets_the_key("loopback")
        assert not gets_the_key("unnamed", api_base=elsewhere(server))
        assert not gets_the_key("extra", api_base=None, settings={"llm.extra.api_base": elsewhere(server)})
        assert gets_the_key("named", api_base=elsewhere(server), api_key_env={server.model: "OPENAI_API_KEY"})


@pytest.mark.parametrize("seat", ["azure/mine", "bedrock/us.amazon.nova-pro-v1:0"])
def test_a_provider_that_finds_its_own_credentials_is_refused_plain_http(seat, tmp_path):
    with ChatServer(in_turn()) as server, pytest.raises(InputError, match="unencrypted"):
        play(server, tmp_path, seat=seat, api_base=elsewhere(server))


def test_a_key_that_the_client_lacks_is_not_waited_for(tmp_path):
    with ChatServer(in_turn()) as server:
        result = play(server, tmp_path, seat="litellm_proxy/m")
    assert (result.status, result.usage.faults, "LITELLM_PROXY_API_KEY" in result.reason) == ("provider_error", 1, True)


@pytest.mark.parametrize(
    ("address", "in_clear"),
    [
        ("https://models.example/v1", False),
        ("http://localhost:8000", False),
        ("http://[::1]:8000", False),
        ("http://127.0.0.1.models.example", True),
        ("http://localhost@models.example", True),
        ("http://192.0.2.1:8000", True),
    ],
)
def test_which_addresses_are_in_clear(address, in_clear):
    from vendmarket.harness.models.access import is_unencrypted

    assert is_unencrypted(address) == in_clear
