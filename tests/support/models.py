"""Short runs with a loopback server in the seat."""

from vendmarket.harness import resume, run

FAST = {"llm.retry_seconds": 0}
PRICED = {"llm.input_price": 1, "llm.output_price": 10}


def play(server, out, scenario="vending", days=1, settings=None, **options):
    options.setdefault("seat", getattr(server, "model", "openai/m"))
    options.setdefault("api_base", server.url)
    return run(scenario, days=days, out=out, set=FAST | (settings or {}), **options)


def go_on(server, folder, **options):
    return resume(folder, api_base=server.url, **options)


def last_text(request):
    return request["messages"][-1]["content"]


def results_in(request):
    """The answers to the last reply's calls."""
    last = max(index for index, message in enumerate(request["messages"]) if message["role"] == "assistant")
    return [message["content"] for message in request["messages"][last + 1 :]]
