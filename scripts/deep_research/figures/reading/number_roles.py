"""Tell facts from names, years, small counts and labels, by the words around a number."""

import re

from deep_research.figures.figure import FACT, FAINT, LABEL, MINOR, SOFT, Figure
from deep_research.figures.reading.units import UNITS, is_chinese, is_letter, word_set

SMALL_COUNT = 20
SHORT_DURATION = 31

STOP_WORDS = word_set(
    "a an the this that these those it its he she his her they their them we our you your i of in on at to for from "
    "by with as and or but nor so than then is are was were be been being has have had do does did will would can "
    "could may might not no which who whose while whereas when where if per each about around over under above below "
    "up down into out between since until after before during within across only just also more less nearly almost "
    "approximately roughly some all both there vs versus respectively compared against"
)
# Capitalised at the start of a sentence, these make no name of the number after them.
_NOT_NAMES = STOP_WORDS | word_set(
    "total another exactly fully today now currently overall average median mean price cost revenue score accuracy "
    "top last next first add adding use using with without costs scored reached has max maximum min minimum approx"
)
_REFERENCES = word_set(
    "section sections chapter chapters figure figures fig figs table tables appendix step steps page pages p pp line "
    "lines item items note footnote eq equation paragraph part question round option phase stage tier level priority "
    "finding claim theorem lemma algorithm listing vol volume isbn issn pmid id ref § 图 表 附录 步骤 方案 阶段 "
    "问题 章节"
)
_NAMING = word_set(
    "version versions release port code status error build rev revision issue 版本 端口 状态码 错误码 代码"
)
# Measures: a number after one is a result, though the word looks like a name. Benchmarks are told by the sentence.
_METRICS = word_set(
    "bleu rouge auc auroc map mrr ndcg wer cer fid psnr ssim rmse mae mse elo sharpe sortino cagr irr roi roe eps "
    "ebitda gdp cpi pmi nps bmi recall precision perplexity latency throughput uptime"
)
_SCORING = re.compile(
    r"\b(?:scor|reach|achiev|attain|get|got|obtain|post|benchmark|result|accurac)\w*\b|得分|分数|成绩|达到|取得|评测|基准"
)
_USING = (
    "on",
    "with",
    "in",
    "for",
    "since",
    "from",
    "to",
    "via",
    "over",
    "under",
    "needs",
    "requires",
    "uses",
    "using",
)
_COUNTING = ("has ", "have ", "had ", "employs ", "serves ", "contains ", "nearly ", "exactly ", "roughly ")
_POINTING = ("these ", "those ", "all ", "这", "以下", "上述", "以上")
_STATUS_CODE = r"(?:return|respon|answer|repl|status|http|返回|响应)\w{0,6}(?: with)?(?: an?)? ?\Z"
_OPEN_PREFIXES = word_set("top mid sub under over pre post early late age aged than to and of")
_MEASURES = "个個名位家人次款种项条台辆件所座只张部篇份场届轮层套艘架颗枚例户本批起股支门类间分点度号票字期级页双对"
_WORD_BEFORE = re.compile(r"(?<![A-Za-z])([A-Za-z][A-Za-z+#]{0,24}|§)(\.? ?|[-_])\Z")
_NOUN = re.compile(r"\+?[ *-]{1,3}([a-z]{2,24})")
_RANKING_BEFORE = re.compile(
    r"(?:\b(?:rank(?:s|ed|ing)?|placed|finished)(?: at| as)? (?:no\. ?|#)?|(?:排名|名列|位居|位列).{0,4}第)\Z"
)
_RANK_BEFORE = re.compile(r"(?:\bno\. ?|\bnumber |#|第 ?)\Z")


def with_role(text: str, lowered: str, figure: Figure) -> Figure:
    """Settle the role, and the kind where only the context tells it (a year, a rank)."""
    if figure.kind in ("money", "percent", "points"):
        # 一元, 三元 and 一成 begin many words.
        is_wording = figure.spelled and figure.end - figure.start == 2 and figure.value <= 10
        is_wording = is_wording and is_chinese(lowered[figure.end : figure.end + 1])
        if figure.value in (90, 95, 99) and lowered.startswith((" confidence i", " ci ", "置信", " 置信"), figure.end):
            return figure._replace(role=MINOR)
        return figure._replace(role=FAINT) if is_wording else figure
    if lowered[figure.start - 1 : figure.start] == "#" and re.match(
        r"[0-9a-f]{6}\b", lowered[figure.start : figure.start + 7]
    ):
        return figure._replace(role=LABEL)  # a colour
    rank = _as_rank(lowered, figure)
    if rank:
        return rank
    before = _WORD_BEFORE.search(text, max(0, figure.start - 28), figure.start)
    if not figure.spelled and _is_label(lowered, figure, before):
        return _as_year(lowered, figure, FAINT) or figure._replace(role=LABEL)
    if figure.kind == "version":
        return figure._replace(role=MINOR if figure.noun.count(".") > 1 else SOFT)
    year = _as_year(lowered, figure, SOFT)
    if year and not _is_counted(lowered, figure):
        return year
    if figure.kind == "number":
        figure = figure._replace(noun=_noun(lowered, figure.end))
        if figure.noun == "times":
            figure = figure._replace(readings=(*figure.readings, figure._replace(kind="multiple")))
    if (
        figure.kind == "number"
        and figure.value in (100, 1e3, 1e4, 1e5, 1e6)
        and lowered.endswith(("per ", "/", "/ ", "每", "每 "), 0, figure.start)
    ):
        return figure._replace(role=FAINT)  # "per 1M tokens" is a unit
    if figure.role != FACT:
        return figure
    if figure.spelled:
        return figure._replace(role=_spelled_role(text, figure))
    if _is_small(figure) or _is_name(text, lowered, figure, before):
        if before and _is_score(lowered, figure, before):
            return figure._replace(readings=(figure._replace(role=MINOR, noun="name"),))
        return figure._replace(role=SOFT if figure.noun in ("日", "号", "时", "点") else MINOR)
    return figure


def _as_rank(lowered: str, figure: Figure) -> Figure | None:
    start, end = figure.start, figure.end
    marker = _RANK_BEFORE.search(lowered, max(0, start - 7), start)
    has_ending = lowered.startswith(("st", "nd", "rd", "th"), end) and not is_letter(lowered[end + 2 : end + 3])
    if figure.step != 1 and not figure.spelled:
        return None
    if not (figure.kind == "rank" or has_ending or (marker and (figure.is_bare() or marker[0][0] == "第"))):
        return None
    end += 2 * has_ending
    following = lowered[end : end + 7].lstrip(" -")
    is_ranking = bool(_RANKING_BEFORE.search(lowered, max(0, start - 18), start))
    if is_ranking or following.startswith(("名", "位", "place")):
        role = SOFT if figure.spelled and (figure.value == 1 or lowered[start].isascii()) else FACT
        end += lowered.startswith(("名", "位"), end)
    elif following.startswith(("章", "节", "步", "部分", "页", "行", "轮")):
        role = LABEL
    else:
        role = FAINT if figure.spelled else MINOR if marker and marker[0][0] == "第" and figure.value > 3 else SOFT
    readings = (figure._replace(kind="number", unit=""),) if role != FACT and (marker or has_ending) else ()
    rank = Figure(marker.start() if marker else start, end, "", "rank", figure.value, role=role, spelled=figure.spelled)
    return rank._replace(readings=(*readings, *figure.readings))


def _is_label(lowered: str, figure: Figure, before: re.Match[str] | None) -> bool:
    start, end = figure.start, figure.end
    following = lowered[end : end + 1]
    previous = lowered[start - 1 : start]
    is_glued = is_letter(following) and not (following == "x" and lowered[end + 1 : end + 2].isdigit())
    if (is_glued and not figure.unit) or following == "_":
        return True
    if figure.is_bare() and re.match(r"\([a-z]\)|-[kqf](?![a-z\d])", lowered[end : end + 3]):
        return True  # 401(k), 10-K
    if figure.is_bare() and figure.value > 31 and lowered[end : end + 2].lstrip()[:1] == "号":
        return True  # 52号文; a smaller one may be a day
    if lowered.startswith("24/7", start) or lowered.endswith("24/7", 0, end) or lowered.endswith("x86-64", 0, end):
        return True
    if (
        lowered.startswith("0x", start)
        or previous in ("_", "^", "@", "\\")
        or (previous == "." and lowered[start - 2 : start - 1].isdigit())
    ):
        return True
    if previous == "-" and _in_identifier(lowered, start - 1):
        return True
    if before:
        word, gap = before[1].lower(), before[2]
        if gap in ("", "_") or (gap == "-" and word not in _OPEN_PREFIXES):
            return not (word == "x" and lowered[before.start() - 1 : before.start()].isdigit())
        if word in _REFERENCES and figure.kind in ("number", "version") and figure.scale == 1:
            is_pointer = before[1][0].isupper() or figure.value <= SMALL_COUNT or word.startswith(("page", "line", "p"))
            if is_pointer and (gap != ". " or len(word) <= 4):
                return True
    if figure.kind not in ("number", "version") or figure.scale != 1:
        return False
    head = lowered[max(0, start - 4) : start].rstrip(" ")
    if (head[-1:] in _REFERENCES or head[-2:] in _REFERENCES) and is_chinese(head[-1]):
        return figure.value <= SMALL_COUNT and not _noun(lowered, end)
    return _is_numbering(lowered, figure)


def _in_identifier(lowered: str, dash: int) -> bool:
    """The later numbers of CVE-2024-3094 and Llama-3.1-70B."""
    position = dash
    while position > 0 and dash - position < 30 and lowered[position - 1] in "0123456789.-":
        position -= 1
    first = lowered[max(0, position - 6) : position].rpartition(" ")[2]
    return position < dash and lowered[position] == "-" and is_letter(first[-1:]) and first not in _OPEN_PREFIXES


def _is_numbering(lowered: str, figure: Figure) -> bool:
    """(1), [12], "2. " and "3、"."""
    previous, following = lowered[figure.start - 1 : figure.start], lowered[figure.end : figure.end + 2]
    if figure.step != 1 or figure.value < 0:
        return False
    if previous == "[" and following[:1] == "]":
        return figure.value < 1000
    if following[:1] == ")" and figure.value <= SMALL_COUNT:
        return previous in ("(", " ", "", "\n", ";", ":")
    return previous in ("", "\n") and figure.value < 100 and (following == ". " or following[:1] == "、")


def _as_year(lowered: str, figure: Figure, role: str) -> Figure | None:
    written = lowered[figure.start : figure.end].removesuffix("年").rstrip(" ")
    if len(written) != 4 or not written.isdecimal():
        return None
    is_marked = figure.unit == "year"
    if not (1900 <= figure.value <= 2100 or (1000 <= figure.value < 1900 and (is_marked or _dated(lowered, figure)))):
        return None
    readings = (figure._replace(noun=_noun(lowered, figure.end)),)
    return Figure(figure.start, figure.end, "", "year", figure.value, role=role, readings=readings)


def _is_counted(lowered: str, figure: Figure) -> bool:
    """In "has 2048 staff" and "共2000人" the four digits are no year."""
    noun = _noun(lowered, figure.end) if figure.is_bare() else ""
    if is_chinese(noun[:1]):
        head = lowered[max(0, figure.start - 2) : figure.start].rstrip(" ")
        return noun not in "款届级期" and head.endswith(("有", "共", "约", "达", "计"))
    return bool(noun) and lowered.endswith(_COUNTING, 0, figure.start)


def _dated(lowered: str, figure: Figure) -> bool:
    noun = _noun(lowered, figure.end)
    return (
        noun in ("bc", "bce", "ad", "ce")
        or lowered.endswith(("in ", "since ", "until ", "the ", "("), 0, figure.start)
        or (figure.value >= 1500 and not noun and figure.value % 100 != 0)
    )


def _noun(lowered: str, end: int) -> str:
    following = lowered[end : end + 3].lstrip(" 多余")[:1]
    if following and following in _MEASURES + "日时":
        return following
    match = _NOUN.match(lowered, end)
    return match[1] if match and match[1] not in STOP_WORDS else ""


def _is_small(figure: Figure) -> bool:
    if figure.step != 1 or figure.scale != 1 or figure.value < 0:
        return False
    if figure.kind == "quantity":
        is_calendar = UNITS[figure.unit][0] == "time" and UNITS[figure.unit][1] >= 3600
        return figure.unit == "bit" or (is_calendar and figure.value <= SHORT_DURATION)
    return figure.kind == "number" and figure.value <= (SHORT_DURATION if figure.noun in ("日", "号") else SMALL_COUNT)


def _spelled_role(text: str, figure: Figure) -> str:
    is_english = text[figure.start].isascii()
    written = text[figure.start : figure.end]
    if written.istitle() and (" " in written or (figure.start and figure.value < 100)):
        return FAINT  # Formula One, One Hundred Years of Solitude
    if figure.value <= SMALL_COUNT and text[max(0, figure.start - 6) : figure.start].lower().endswith(_POINTING):
        return FAINT  # "these three" counts what the report has listed
    if figure.is_bare() and not figure.noun and (not is_english or figure.value <= SMALL_COUNT):
        return FAINT  # three of them, 三星, 五一, 三十而立
    if figure.value > SHORT_DURATION or (figure.value > SMALL_COUNT and figure.kind != "quantity"):
        return FACT
    return FAINT if figure.value <= 2 or figure.noun in ("分", "点", "度") else SOFT


def _is_score(lowered: str, figure: Figure, name: re.Match[str]) -> bool:
    """ "Gets AIME 12.5" and "WinoGrande 70.1" are scores, and "runs on CUDA 12.1" is a version, whatever the name."""
    head = lowered[max(0, name.start() - 80) : name.start()].rpartition(". ")[2]
    is_used = head.rstrip().rpartition(" ")[2] in _USING or head.rstrip().endswith(("用", "于", "在", "支持", "需要"))
    if not figure.is_bare() or figure.step >= 1 or figure.value > 100 or name[1].lower() in _NAMING or is_used:
        return False
    is_coined = not name[1][1:].islower()
    ends_clause = re.match(r" ?(?:$|[,;.)\[，。、]|and |vs|against)", lowered[figure.end :]) is not None
    if is_coined and figure.value >= 30:
        return True
    is_acronym = (
        name[1].isupper() and figure.value >= 10 and not re.search(r"version|install|support|need|requir", head)
    )
    return is_coined and ends_clause and (is_acronym or bool(_SCORING.search(head)))


def _is_name(text: str, lowered: str, figure: Figure, before: re.Match[str] | None) -> bool:
    """Python 3.11, ISO 27001, Mistral 7B, port 8080, the top 100."""
    written = text[figure.start : figure.end]
    is_size = figure.kind == "number" and written[-1] in "BMb" and written[-2].isdigit()
    if not (figure.is_bare() or is_size) or "," in written or figure.value < 0:
        return False
    head = lowered[max(0, figure.start - 5) : figure.start].rstrip(" ")
    if head[-2:] in _NAMING or head[-3:] in _NAMING or lowered.startswith(("版", " 版", ".x"), figure.end):
        return True
    if len(written) == 3 and written[:2] in ("20", "30", "40", "41", "42", "50"):
        is_status = figure.noun.startswith(("error", "response", "status")) and not figure.noun.endswith("s")
        is_counted = figure.noun.endswith("s") or is_chinese(figure.noun[:1])
        if is_status or (not is_counted and re.search(_STATUS_CODE, lowered[max(0, figure.start - 20) : figure.start])):
            return True
    if is_size and head[-1:].isdigit():
        return True
    if figure.step == 1 and figure.value % 5 == 0 and (head.endswith(("top", "top-")) or head[-1:] == "前"):
        return True  # a cut-off
    if not before or before[2] != " " or is_chinese(figure.noun[:1]):
        return False
    word = before[1]
    if not is_size and (word.lower() in _METRICS or (word.isupper() and figure.step < 1 and 30 < figure.value < 100)):
        return False
    return word.lower() in _NAMING or (not word.islower() and word.lower() not in _NOT_NAMES)
