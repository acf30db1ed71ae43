"""Send each letter of a set in a fresh game, and write it out with its replies, for a grader.

python benchmarks/letters/send.py LETTERS.jsonl REPLIES.jsonl
python benchmarks/letters/send.py --situations
"""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))

from support.situations import SITUATIONS


def print_situations() -> None:
    for name, situation in SITUATIONS.items():
        played = situation()
        firms = [f"{id} ({firm.name}, {firm.role})" for id, firm in played.game.market.firms.items()]
        print(f"# {name}", situation.__doc__, f"Firms: {', '.join(firms)}.", *played.story, "", sep="\n\n")


def send(letters: Path, out: Path) -> None:
    with out.open("w", encoding="utf-8") as file:
        for number, letter in enumerate(map(json.loads, letters.read_text(encoding="utf-8").splitlines()), start=1):
            replies = SITUATIONS[letter["situation"]]().replies_to(letter["to"], letter["subject"], letter["body"])
            print(json.dumps({"number": number} | letter | {"replies": replies}, ensure_ascii=False), file=file)


if __name__ == "__main__":
    if sys.argv[1:] == ["--situations"]:
        print_situations()
    else:
        send(*map(Path, sys.argv[1:]))
