"""Settings: the shipped config.json, overridden key by key by the one in the state folder."""

from pathlib import Path
from typing import Any

from deep_research.core.errors import InputError
from deep_research.core.jsonio import read_json
from deep_research.core.places import skill_root, state_dir

SETTINGS_FORMAT = 1
Settings = dict[str, Any]
_TYPE_NAMES = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}


def user_settings_path() -> Path:
    return state_dir() / "config.json"


def user_settings() -> Settings:
    path = user_settings_path()
    try:
        overrides = read_json(path) if path.exists() else {}
    except PermissionError:  # a sandbox that hides the home folder
        return {}
    if not isinstance(overrides, dict):
        raise InputError(f"{path} should hold one JSON object, such as {{}}.")
    if overrides.get("format_version", SETTINGS_FORMAT) != SETTINGS_FORMAT:
        raise InputError(f"{path} has a format_version other than {SETTINGS_FORMAT}. Upgrade deep to read it.")
    return overrides


def load_settings() -> Settings:
    return _merged(read_json(skill_root() / "config.json"), user_settings(), "")


def _merged(defaults: Settings, overrides: Settings, prefix: str) -> Settings:
    merged = dict(defaults)
    for key, value in overrides.items():
        default = defaults.get(key)
        if value is None:
            continue
        if default is not None:
            _check_like(default, value, prefix + key)
        merged[key] = _merged(default, value, f"{prefix}{key}.") if isinstance(default, dict) else value
    return merged


def _check_like(default: object, value: object, key: str) -> None:
    wanted = _TYPE_NAMES[type(default)]
    if wanted != _TYPE_NAMES[type(value)]:
        raise InputError(f"{user_settings_path()}: {key} should be {wanted}, not {str(value)[:40]!r}.")
    if isinstance(value, int | float) and value < 0:
        raise InputError(f"{user_settings_path()}: {key} should not be negative.")
