"""What exports say in their own voice, in English and Chinese."""

from functools import cache
from typing import Any

from deep_research.core.jsonio import read_json
from deep_research.core.places import skill_root

Words = dict[str, Any]


@cache
def words(language: str) -> Words:
    found: Words = read_json(skill_root() / "assets" / "report" / f"words.{'zh' if language == 'zh' else 'en'}.json")
    return found
