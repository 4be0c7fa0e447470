"""SRT, WebVTT and ASS subtitles as a transcript, each line starting with its time."""

import re
from collections.abc import Iterator
from html import unescape

_TIMING = re.compile(r"\s*(?:(\d{1,3}):)?(\d{1,2}):(\d\d)(?:[.,]\d+)?\s*-->")
_DIALOGUE = re.compile(r"Dialogue:[^,]*,(\d+):(\d\d):(\d\d)[^,]*,(?:[^,]*,){7}(.*)")
_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]{1,80})>")
_STYLING = re.compile(r"</?(?:[biuvc]|font|ruby|rt|lang)\b[^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}")
_LONGEST_LINE = 240


def subtitle_text(text: str) -> str:
    lines: list[str] = []
    previous: list[str] = []
    for time, cue in _cues(text):
        said = [" ".join(unescape(_STYLING.sub("", _VOICE.sub(r"\1: ", line))).split()) for line in cue]
        said = list(filter(None, said))
        # Automatic captions roll: each cue repeats the last line of the one before.
        rolls = said[:1] == previous[-1:] and max(len(said), len(previous)) > 1
        fresh, previous = " ".join(said[1:] if rolls else said), said
        if not fresh:
            continue
        ended = not lines or lines[-1][-1] in ".!?。！？" or len(lines[-1]) + len(fresh) > _LONGEST_LINE
        if ended or _VOICE.match(cue[0]):
            lines.append(f"({time}) {fresh}")
        else:
            lines[-1] += f" {fresh}"
    return "\n".join(lines)


def _cues(text: str) -> Iterator[tuple[str, list[str]]]:
    time, cue = "", list[str]()
    for line in [*text.split("\n"), ""]:
        timing, dialogue = _TIMING.match(line), _DIALOGUE.match(line)
        if time and (timing or not line or (cue and line.isspace())):
            yield time, cue[:-1] if timing and cue and cue[-1].strip().isdigit() else cue
            time, cue = "", []
        if dialogue:
            yield _clock(dialogue), re.split(r"\\[Nn]", dialogue[4])
        elif timing:
            time = _clock(timing)
        elif time and line.strip():
            cue.append(line)


def _clock(match: re.Match[str]) -> str:
    return f"{int(match[1] or 0):02}:{int(match[2]):02}:{match[3]}"
