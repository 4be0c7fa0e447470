"""When two addresses name the same page, and which site a page belongs to."""

import re
from functools import lru_cache
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = frozenset(
    "fbclid gclid gbraid wbraid dclid msclkid yclid twclid igshid mc_cid mc_eid _ga _gl _hsenc _hsmi mkt_tok"  # noqa: SIM905
    " ref_src ref_url referrer spm scm share_source share_medium vd_source srsltid cmpid ncid".split()
)
_SECOND_LEVELS = frozenset(("ac", "co", "com", "edu", "go", "gob", "gouv", "gov", "mil", "ne", "net", "or", "org"))
# Hosts whose subdomains belong to different people.
_SHARED_HOSTS = frozenset(
    "github.io gitlab.io gitee.io readthedocs.io gitbook.io blogspot.com wordpress.com substack.com medium.com"  # noqa: SIM905
    " netlify.app vercel.app pages.dev herokuapp.com notion.site tumblr.com hf.space web.app".split()
)
_INDEX_PAGE = re.compile(r"/index\.(?:html?|php)$")


def is_web_url(url: str) -> bool:
    """http or https, with a host and a valid port."""
    parts = _split(url)
    return parts is not None and parts.scheme in _DEFAULT_PORTS and bool(parts.hostname) and " " not in parts.netloc


def canonical_url(url: str) -> str:
    """The bundle format's identity of an address. `#/route` and `#!route` name pages, so they stay."""
    parts = _split(url)
    if parts is None:
        return url.strip()
    return f"{parts.scheme}://{_authority(parts)}{parts.path.rstrip('/')}{_tail(parts, frozenset())}"


def page_key(url: str) -> str:
    """Looser than `canonical_url`: it also ignores tracking parameters, http or https, `www.` and `index.html`."""
    parts = _split(url)
    if parts is None or parts.scheme not in _DEFAULT_PORTS:
        return canonical_url(url)
    path = _INDEX_PAGE.sub("", unquote(parts.path)).rstrip("/")
    return f"{_authority(parts).removeprefix('www.')}{path}{_tail(parts, _TRACKING)}"


def site_of(url: str) -> str:
    """The registrable domain, such as example.co.uk, judged without a suffix list. Empty for a local file."""
    parts = _split(url)
    host = (parts.hostname or "").rstrip(".") if parts and parts.scheme != "file" else ""
    labels = host.split(".")
    if len(labels) < 3 or labels[-1].isdigit():
        return host
    is_suffix = (len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS) or ".".join(labels[-2:]) in _SHARED_HOSTS
    return ".".join(labels[-3:] if is_suffix else labels[-2:]).removeprefix("www.")


@lru_cache(maxsize=1024)
def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url.strip())
        _ = parts.port  # raises when it is out of range
    except ValueError:
        return None
    return parts if parts.scheme else None


def _authority(parts: SplitResult) -> str:
    host = (parts.hostname or "").rstrip(".")
    host = f"[{host}]" if ":" in host else host
    return host if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f"{host}:{parts.port}"


def _tail(parts: SplitResult, ignored: frozenset[str]) -> str:
    pairs = parse_qsl(parts.query, keep_blank_values=True, encoding="latin-1") if parts.query else []
    kept = sorted(pair for pair in pairs if not pair[0].lower().startswith("utm_") and pair[0].lower() not in ignored)
    route = parts.fragment.rstrip("/") if parts.fragment.startswith(("/", "!")) else ""
    return (f"?{urlencode(kept, errors='replace')}" if kept else "") + (f"#{route}" if route else "")
