"""The words that scripts write for the reader, in the report's language."""

import re
from collections.abc import Iterable
from functools import cache

from deep_research.core.jsonio import read_json
from deep_research.core.places import skill_root


class Phrases:
    def __init__(self, language: str) -> None:
        self._templates = _templates("zh" if language == "zh" else "en")

    def __call__(self, key: str, /, **values: object) -> str:
        return self._templates[key].format(**values)

    def listed(self, items: Iterable[str]) -> str:
        return self("comma").join(items)

    def joined(self, sentences: Iterable[str]) -> str:
        return self("gap").join(filter(None, sentences))

    def sentence(self, text: str) -> str:
        return text if text.endswith(tuple(".!?。！？")) else text + self("stop")


def detect_language(text: str) -> str:
    """Chinese requests often name English products, so a few characters outweigh as many words."""
    han = len(re.findall(r"[\u4e00-\u9fff]", text))
    is_japanese = re.search(r"[\u3041-\u30ff]{2}", text)
    return "zh" if han and not is_japanese and han >= len(re.findall(r"[A-Za-z]+", text)) else "en"


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


@cache
def _templates(language: str) -> dict[str, str]:
    templates: dict[str, str] = read_json(skill_root() / "templates" / f"phrases.{language}.json")
    return templates
