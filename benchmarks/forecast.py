"""The dry run's range beside the cost of whole runs, as in docs/reference/cost.md. It takes about ten minutes.

Run it with PYTHONPATH=tests. The servers are on loopback, so the dollars are list prices and nothing is paid.
"""

from tempfile import TemporaryDirectory

from support.spenders import STAND_INS, ChatBillingServer, ClaudeBillingServer, forecast_and_play


def main() -> None:
    print("| Priced as | Scenario | Stand-in | Replies a day | Calls a reply | Output a reply | Cost | Range |")
    print("|---" * 8 + "|")
    for server in (ChatBillingServer, ClaudeBillingServer):
        for manner, scenario in sorted(STAND_INS, key=lambda each: each[1], reverse=True):
            with TemporaryDirectory() as out:
                (low, high), result = forecast_and_play(manner, scenario, server, out)
            usage, calls = result["usage"], result["firms"][result["evaluated"]]["tool_calls"]
            replies = usage["calls"]
            print(
                f"| `{server.model}` | `{scenario}` | {manner} | {replies / result['days_played']:.1f} "
                f"| {calls / replies:.1f} | {usage['output_tokens'] / replies:.0f} "
                f"| ${usage['cost_usd']:.2f} | ${low:.2f} to ${high:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
