"""Whether the validator's time grows in proportion to awkward reports: CPU seconds at one size, and at four times it.

A ratio near 4 is linear; near 16 would be quadratic. Run: python benchmarks/validator_growth.py
"""

import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]

from deep_research.gate.validate import validate_bundle  # noqa: E402
from gate.gate_kit import Draft  # noqa: E402

SIZE = 50_000
PIECES = [
    *(
        "[",
        "[a](",
        "[S1]",
        "[S1](",
        "[S1 ",
        "`",
        "` ``",
        "<!--",
        "<!--\n",
        "<a ",
        "<fill ",
        "{{",
        "*",
        "*a ",
        "**a* ",
        "_a ",
    ),
    *(
        "> ",
        "- ",
        "- a\n  ",
        "1",
        "1,",
        "1.",
        "$1 ",
        "|",
        "| 1 [S1] ",
        "| a | 1 |\n",
        "# a\n",
        "# Questions\n",
        "a\n=\n",
    ),
    *(
        ".",
        "a. ",
        "。",
        " ",
        "\n",
        '"',
        "“",
        "http://a",
        "&",
        "\\",
        "TODO ",
        "not ",
        "widely adopted [S1]. ",
        "一",
        "(calculated: ",
    ),
    *("The Tern kettle costs $64 [S1].\n\n", "It weighs 71 kg [S1]. ", "- [S1] a http://a.example/\n"),
]


def seconds(piece: str, size: int) -> float:
    """With the piece repeated in the answer, the list of sources, the plan and a snapshot."""
    text = piece * (size // len(piece))
    with tempfile.TemporaryDirectory() as folder:
        draft = Draft(Path(folder)).partial().say(f"Start {text} [S1]")
        draft.page("S1", draft.words["maker"] + text).replace("## Sources", f"{text}\n\n## Sources", "research_plan.md")
        draft.files["final_report.md"] += text
        draft.write()
        start = time.process_time()
        validate_bundle(folder)
        return time.process_time() - start


def main() -> None:
    seconds("warm up ", 100)
    worst = 0.0
    for piece in PIECES:
        small, large = (min(seconds(piece, size) for _ in range(3)) for size in (SIZE // 4, SIZE))
        worst = max(worst, large / small)
        print(f"{piece!r:42} {small:6.3f} s {large:6.3f} s  x{large / small:.1f}", flush=True)
    print(f"{len(PIECES)} patterns; the worst grew {worst:.1f} times")


if __name__ == "__main__":
    main()
