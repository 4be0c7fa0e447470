"""Superscripts and subscripts in plain text, so that 10⁶ does not become 106."""

_PLAIN = "0123456789+-−–=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")


def raised(text: str) -> str:
    if not any(character.isalnum() for character in text) or text.strip() in ("st", "nd", "rd", "th"):
        return text
    if text.startswith("["):
        return text
    return text.translate(_RAISED) if set(text) <= set(f"{_PLAIN}, *∗†‡") else f"^({text})"


def lowered(text: str) -> str:
    return text.translate(_LOWERED)
