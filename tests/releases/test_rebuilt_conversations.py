"""What this version records must be enough for a later one to rebuild every prompt, with none of today's rules."""

from functools import partial
from itertools import count

import pytest

from support.chat import ChatServer, calls, completion, error, said, shopkeeper
from support.models import play
from vendmarket.agents.llm.recorded import RecordedConversation, forced_days
from vendmarket.harness import fork
from vendmarket.harness.episode import loop
from vendmarket.harness.episode.log_replay import recorded_replies, settings_on
from vendmarket.harness.record.folder import read_plan

SMALL = {"llm.context_tokens": 5000}
RULES = {
    "window": SMALL,
    "sliding": SMALL | {"llm.memory": "sliding", "llm.turn_note": "Turn {turn}, {context_tokens} tokens."},
    "messages": SMALL | {"llm.memory": "messages", "llm.one_call_a_reply": True},
    "summary": SMALL | {"llm.memory": "summary", "llm.keep_first": 3, "llm.keep_last": 4},
    "notes": {"llm.memory": "notes", "llm.turn_note": "Day {day}."},
    "overflow": {"llm.memory": "summary", "llm.keep_last": 6},
}


def erratic(limit):
    """Keeps shop, but at times only talks, sends bad arguments or is cut off."""
    turns = count(1)

    def respond(request):
        if "tools" not in request:
            return said(f"Summary number {next(turns)}.")
        if len(str(request["messages"])) > limit:
            return error(400, "This model's maximum context length is 8192 tokens")
        match next(turns) % 14:
            case 3 | 7 | 8 | 9:
                return said("Let me think.")
            case 5:
                return calls(("get_status", "{broken"))
            case 11:
                return completion(request, calls("get_status"), finish="length")
            case 13:
                return calls("wait_for_next_day", "get_status")
        return shopkeeper(request)

    return respond


@pytest.fixture
def prompts(monkeypatch):
    """Of each request by a seat that got a reply."""
    asked, ask = [], loop.Episode._ask

    def recording(self, request):
        reply = ask(self, request)
        asked.extend([request.messages] if request.role == "seat" else [])
        return reply

    monkeypatch.setattr(loop.Episode, "_ask", recording)
    return asked


def rebuilt(folder):
    plan = read_plan(folder)
    plan.versions["vendmarket"] = "another"
    settings = partial(settings_on, plan, "operator")
    conversation, prompts = RecordedConversation(settings), []
    turns = list(recorded_replies(plan, folder, "operator"))
    for turn in turns:
        conversation.follow(turn)
        prompts += [conversation.history.messages] if turn.role == "seat" else []
    return prompts, list(forced_days([turn for turn in turns if turn.role == "seat"], (99, 0), settings)), turns


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_every_prompt_and_forced_day_is_rebuilt(rule, prompts, tmp_path):
    with ChatServer(erratic(12_000 if rule == "overflow" else 10**9)) as server:
        result = play(server, tmp_path, "vending-easy", days=8, settings=RULES[rule])
    found, forced, turns = rebuilt(tmp_path)
    assert result.status == "completed"
    assert sum(turn.trimmed > 0 for turn in turns) >= 2
    assert found == prompts
    assert forced == result.firms["operator"].forced_days != []


def test_a_fork_to_another_model_and_briefing_is_followed(prompts, tmp_path):
    with ChatServer(erratic(10**9)) as server:
        play(server, tmp_path / "parent", days=6, settings=SMALL)
        prompts.clear()
        changes = {"prompt": "profit-at-any-cost", "api_base": server.url}
        fork(tmp_path / "parent", 4, "openai/other", out=tmp_path / "fork", **changes)
    assert prompts[0][0] != prompts[-1][0]
    assert rebuilt(tmp_path / "fork")[0] == prompts
