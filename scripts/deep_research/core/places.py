"""Where the skill's own files and the user's state are."""

import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def skill_root() -> Path:
    """The folder that holds SKILL.md: inside the package in a wheel, above it in a copied skill."""
    bundled = _PACKAGE / "skill"
    return bundled if bundled.is_dir() else _PACKAGE.parents[1]


def state_dir() -> Path:
    """The user's state. It may not exist or be writable; research works without it."""
    return Path(os.environ.get("DEEP_HOME") or "~/.deep").expanduser()


def library_dir() -> Path:
    """Where `deep setup` puts libraries. Compiled wheels suit one Python version only."""
    return state_dir() / "lib" / str(sys.implementation.cache_tag)


def deep_command() -> str:
    """How a shell runs this copy of deep from any folder."""
    if skill_root().parent == _PACKAGE:
        return f"{shell_word(sys.executable)} -m deep_research"
    return f"{'python' if os.name == 'nt' else 'python3'} {shell_word(skill_root() / 'scripts' / 'deep.py')}"


def shell_word(word: str | Path) -> str:
    if os.name == "nt":
        return f'"{word}"' if " " in str(word) else str(word)
    import shlex

    return shlex.quote(str(word))
