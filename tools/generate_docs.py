"""Writes docs/commands.md, docs/settings.md and docs/fields.md from the parsers, config.json and the schemas."""

import argparse
import inspect
import json
import sys
from fnmatch import fnmatchcase
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "scripts"))

from deep_research.cli.catalog import GROUPS  # noqa: E402
from deep_research.cli.main import command_parser  # noqa: E402

NOTICE = "<!-- Written by tools/generate_docs.py. Change the source and run it again. -->"
MEANINGS = json.loads((ROOT / "tools" / "setting_meanings.json").read_text(encoding="utf-8"))


def pages():
    return {"commands.md": commands_page(), "settings.md": settings_page(), "fields.md": fields_page()}


def commands_page():
    blocks = [
        "# Commands",
        NOTICE,
        "`deep` is the installed command, or `python3 scripts/deep.py` in a copy of the folder. `BUNDLE` is a research "
        "folder. Exit codes: 0 done (an honest `partial` too), 1 a check failed, 2 bad usage or input, "
        "3 the environment.",
        table(
            ["Task", "Commands"],
            [[title, ", ".join(f"[{name}](#deep-{name})" for name in names)] for title, names in GROUPS.items()],
        ),
    ]
    for title, names in GROUPS.items():
        blocks.append(f"## {title}")
        for name in names:
            module, parser = command_parser(name)
            blocks += [f"### deep {name}", *map(help_paragraph, inspect.getdoc(module).split("\n\n"))]
            blocks.append(table(["Argument", "Meaning"], list(argument_rows(parser))))
    return page(blocks)


def help_paragraph(text):
    return f"```text\n{inspect.cleandoc(chr(10) + text)}\n```" if text.startswith(" ") else text


def argument_rows(parser, prefix=""):
    """Read from the parser, since argparse's own help differs between Python versions."""
    for action in parser._actions:
        if action.nargs == argparse.PARSER:
            summaries = {choice.dest: choice.help for choice in action._choices_actions}
            for name, child in action.choices.items():
                yield [f"`{prefix}{name}`", summaries.get(name) or ""]
                yield from argument_rows(child, f"{prefix}{name} ")
        elif action.dest != "help" and action.help != argparse.SUPPRESS:
            yield [f"`{prefix}{argument_form(action)}`", (action.help or "") % vars(action)]


def argument_form(action):
    value = "|".join(map(str, action.choices)) if action.choices else action.metavar or action.dest.upper()
    value = " ".join(value) if isinstance(value, tuple) else value
    value = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(action.nargs, value)
    return f"{', '.join(action.option_strings)} {value}".strip()


def settings_page():
    defaults = json.loads((ROOT / "config.json").read_text(encoding="utf-8"))
    rows = [[f"`{key}`", shown_default(value), meaning_of(key)] for key, value in settings_of(defaults)]
    return page(
        [
            "# Settings",
            NOTICE,
            "Put the keys that you want to change in `~/.deep/config.json`. They override the shipped `config.json` "
            "key by key; a list replaces the whole list. An upgrade keeps your file, and `deep doctor` names a "
            "misspelt key.",
            '```json\n{"output_dir": "~/research", "network": {"contact_email": "you@example.org"}}\n```',
            "## Keys",
            table(["Key", "Default", "Meaning"], rows),
            "## Environment",
            "Keys and tokens are read from the environment only. Research needs none of them.",
            table(["Variable", "Meaning"], [[f"`{name}`", text] for name, text in MEANINGS["environment"].items()]),
        ]
    )


def settings_of(section, prefix=""):
    for key, value in section.items():
        if isinstance(value, dict) and prefix not in ("depths.", "profiles."):
            yield from settings_of(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def shown_default(value):
    return f"{len(value)} entries" if isinstance(value, list) and len(value) > 8 else f"`{json.dumps(value)}`"


def meaning_of(key):
    for pattern, meaning in MEANINGS["keys"].items():
        if fnmatchcase(key, pattern):
            return meaning
    raise KeyError(f"Say what {key} means in tools/setting_meanings.json.")


def fields_page():
    paths = sorted((ROOT / "assets" / "schemas").glob("*.schema.json"))
    schemas = {path.name.partition(".")[0]: json.loads(path.read_text(encoding="utf-8")) for path in paths}
    blocks = [
        "# Fields",
        NOTICE,
        "Every JSON format that deep reads or writes. Required fields are bold. The rules that a schema cannot state "
        "are in [the bundle format](bundle-format.md).",
        ", ".join(f"[{name}](#{name})" for name in schemas),
    ]
    for name, schema in schemas.items():
        link = f"[Schema](../assets/schemas/{name}.schema.json)."
        blocks += [f"## {name}", f"{schema.get('description', '')} {link}".strip(), fields_table(schema, schema)]
        for part, definition in schema.get("$defs", {}).items():
            if fields := fields_table(definition, schema):
                blocks += [f"### {name}: {part}", definition.get("description", ""), fields]
    return page(blocks)


def fields_table(node, schema):
    return table(["Field", "Type", "Meaning"], list(field_rows(node, schema, "")))


def field_rows(node, schema, prefix):
    for name, field in node.get("properties", {}).items():
        field = field if isinstance(field, dict) else {}
        label = f"**`{prefix}{name}`**" if name in node.get("required", []) else f"`{prefix}{name}`"
        yield [label, type_of(field, schema), field.get("description", "")]
        yield from field_rows(field, schema, f"{prefix}{name}.")
    if isinstance(node.get("items"), dict):
        yield from field_rows(node["items"], schema, f"{prefix.rstrip('.')}[].")
    for branch in node.get("anyOf", []) + node.get("oneOf", []):
        yield from field_rows(branch, schema, prefix)


def type_of(field, schema):
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        target = schema.get("$defs", {}).get(name, {})
        return name if "properties" in target or not target else type_of(target, schema)
    if "enum" in field or "const" in field:
        values = field.get("enum") or [field["const"]]
        return ", ".join(f"`{value if isinstance(value, str) else json.dumps(value)}`" for value in values)
    if branches := field.get("anyOf") or field.get("oneOf"):
        return " or ".join(dict.fromkeys(type_of(branch, schema) for branch in branches))
    kinds = field.get("type", "any")
    items = f"list of {type_of(field['items'], schema)}" if isinstance(field.get("items"), dict) else "list"
    return " or ".join(items if kind == "array" else kind for kind in ([kinds] if isinstance(kinds, str) else kinds))


def table(header, rows):
    lines = [[" ".join(cell.replace("|", "\\|").split()) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *lines]) if rows else ""


def page(blocks):
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    for file_name, text in pages().items():
        (ROOT / "docs" / file_name).write_text(text, encoding="utf-8", newline="\n")
        print(f"Wrote docs/{file_name}")
