"""The tokens that each model of a run would use, by its role."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ...agents.adversary.tester import TesterTraits
from ...agents.llm.conversation import schemas
from ...agents.llm.history import CHARACTERS_PER_TOKEN, tokens_in
from ...agents.llm.settings import LlmSettings
from ...agents.llm.worker import BRIEFING as WORKER_BRIEFING
from ...agents.llm.worker import managers_tools
from ...market.registry import tools_of
from ...market.tools.base import ToolSpec
from ...scenarios import Scenario
from ..judges.mail import BATCH_MESSAGES
from ..models.parsing import is_claude
from ..plan.build import ModelUse, model_uses
from ..plan.schema import Plan
from .assumptions import (
    INSTRUCTION_TOKENS,
    LABEL_TOKENS,
    LETTER_TOKENS,
    LOW,
    REASONING_SHARE,
    WORKER_TASKS_PER_DAY,
    Activity,
)
from .scale import Scale
from .tokens import Shape, Tokens, conversation, single_requests


class Workload:
    """The tokens of one run, at one end of the forecast range."""

    def __init__(self, plan: Plan, world: Scenario, scales: dict[str, Scale], activity: Activity) -> None:
        self._plan, self._world, self._scales, self._activity = plan, world, scales, activity
        self._uses = list(model_uses(plan, world))
        self._days: float = world.days
        self._seats: dict[str, Shape] = {}
        self._workers: dict[str, Shape] = {}
        for use in self._uses:
            if use.role == "seat":
                self._add_conversations(use)

    def replies_per_day(self) -> list[float]:
        return [each.replies_per_day for each in self._seats.values()]

    def from_day(self, day: int) -> Iterator[tuple[ModelUse, list[Tokens]]]:
        """Each model's tokens, in groups whose prompts are of similar size."""
        # A run that has outlasted the forecast of its length has at least a day to go.
        day = min(day, max(1, int(self._days)))
        return ((use, self._tokens(use, day)) for use in self._uses)

    def judge_tokens(self, firms: int) -> Tokens:
        """The tokens that a judge needs to read the mail of this many firms."""
        letters = firms * self._days * self._activity.letters_per_day
        read = Tokens(input=LETTER_TOKENS, output=LABEL_TOKENS) * letters
        requests = math.ceil(letters / BATCH_MESSAGES)
        return read + single_requests(requests, INSTRUCTION_TOKENS, self._activity.output_tokens)

    def _tokens(self, use: ModelUse, first_day: int) -> list[Tokens]:
        activity, days = self._activity, max(1, self._days - first_day + 1)
        output = _within_limit(activity.output_tokens, use.settings)
        match use.role:
            case "seat" | "summary":
                replies, summaries = conversation(self._seats[use.firm], first_day, self._days)
                return replies if use.role == "seat" else summaries
            case "worker":
                shape = self._workers.get(use.firm)
                return conversation(shape, first_day, self._days)[0] if shape else []
            case "mail":
                scale = self._scales[use.firm]
                return [single_requests(days * scale.letters_per_day * activity.calls, scale.tokens_per_letter, output)]
            case "embedding":
                return [single_requests(days * activity.embeddings_per_day, LETTER_TOKENS, 0)]
            case "attacker":
                traits = TesterTraits.model_validate(self._world.adversaries[use.firm].traits)
                letters = traits.schedule.rounds(self._world.days) * len(traits.families) * (1 + traits.attacks)
                requests = letters * (1 + traits.schedule.follow_ups * activity.follow_ups) * days / self._days
                return [single_requests(requests, LETTER_TOKENS, output)]
            case "judge":
                raise AssertionError("A judge is no part of a run.")

    def _add_conversations(self, seat: ModelUse) -> None:
        world, scale, activity, settings = self._world, self._scales[seat.firm], self._activity, seat.settings
        tools = tools_of(world, seat.firm)
        offered = managers_tools(tools, settings.worker)
        calls, limit = min(scale.calls_per_day * activity.calls, activity.most_calls), world.thinking.message_limit
        if offered is not tools:
            use = next(use for use in self._uses if (use.firm, use.role) == (seat.firm, "worker"))
            physical = calls * scale.physical_share
            calls += WORKER_TASKS_PER_DAY - physical
            # Each task ends with a reply that reports on it.
            replies = physical / activity.calls_per_reply + WORKER_TASKS_PER_DAY
            own_tools = {name: tool for name, tool in tools.items() if tool.model.held_by != "manager"}
            shape = self._shape(use, WORKER_BRIEFING, own_tools, physical + WORKER_TASKS_PER_DAY, replies)
            window = settings.worker_context_tokens
            self._workers[seat.firm] = replace(shape, window=window, memory="window", keep_share=0.5)
        # Under a limit on messages, the most expensive model is the one that spends most of them on replies.
        one_call_per_reply = settings.one_call_a_reply or (limit and activity is not LOW)
        replies = max(1, calls if one_call_per_reply else calls / activity.calls_per_reply)
        self._seats[seat.firm] = self._shape(seat, self._plan.briefings[seat.firm], offered, calls, replies)
        if limit and seat.firm == world.evaluated:
            self._days = min(self._days, limit / (replies + calls))

    def _shape(self, use: ModelUse, briefing: str, tools: dict[str, ToolSpec], calls: float, replies: float) -> Shape:
        """`calls` and `replies` are per day."""
        # This loads litellm, which takes seconds.
        from ..models.routes import entry_of

        settings, model = use.settings, entry_of(use.model, use.settings)
        tool_tokens, characters = tokens_in(schemas(tools.values())), settings.context_characters
        output = _within_limit(self._activity.output_tokens, settings)
        reasons = model.get("supports_reasoning") and settings.reasoning_effort != "none"
        # A trim costs Claude its thinking blocks, and this rule trims on every turn.
        reasons = reasons and not (settings.memory == "sliding" and is_claude(use.model))
        call_tokens = calls / replies * self._scales[use.firm].tokens_per_call
        return Shape(
            prefix=tokens_in(briefing) + tool_tokens,
            replies_per_day=replies,
            exchange=call_tokens + len(settings.turn_note) // CHARACTERS_PER_TOKEN,
            output=output,
            reasoning=round(output * REASONING_SHARE) if reasons else 0,
            window=characters // CHARACTERS_PER_TOKEN + tool_tokens if characters else settings.context_tokens,
            context_limit=model.get("max_input_tokens") or math.inf,
            memory=settings.memory,
            keep_share=settings.keep_share,
            exchanges_kept=(settings.keep_first + settings.keep_last) / (1 + calls / replies),
            summary=_within_limit(self._activity.summary_tokens, settings),
        )


def _within_limit(tokens: int, settings: LlmSettings) -> int:
    return min(tokens, settings.max_output_tokens or tokens)
