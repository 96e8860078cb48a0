"""Messages and exception types without what differs between two occurrences."""

import re

_LONGEST = 2_000
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

# Tried in this order at each word; the name of the group that matches is the mask.
_VARIABLE = re.compile(
    r"""(?<![^\W_])(?:
      (?P<code>(?i:status|code|errno|error|http(?:/\d\.\d)?|signal|sqlstate|hresult)
               [ :=\[(]{1,3}(?:0x[0-9A-Fa-f]{8}|[A-Z]{0,3}-?\d{1,5})\b(?![.:-]\d)
              |(?:ORA|PLS|TNS)-\d+
              |[45]\d\d(?=\ [A-Z][a-z]))
    | (?P<path>(?<![/.:~])(?:[A-Za-z]:|~|/(?:home|Users|tmp|var|srv|opt|usr|mnt|private|data|app))
               (?:[\\/]+[^\s\\/'":,]+)*[\\/]+(?!\d+(?![\w.])))
    | (?P<email>[\w.+-]{1,64}@[\w-]+(?:\.[A-Za-z][\w-]*)+)
    | (?P<time>\d{4}-\d\d-\d\d(?:[T\ ]\d\d:\d\d[\d:.,]*(?:Z|[+-]\d\d:?\d\d)?)?
              |(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\ )?(?:\d\d?\ )?
               (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\ \d+)
    | (?P<id>[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}
            |(?<=\[)[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}(?=[\]%])
            |(?:\d+(?:\.\d+)?(?:[mµn]s|[hms])){1,3}\b
            |0x[0-9A-Fa-f]+|[0-9a-f]{8,}\b
            |(?:(?=[A-Fa-f]*\d)[0-9A-Fa-f]{6,}
               |(?=(?:[A-Za-z]*\d){4})[A-Za-z\d]{6,}
               |(?=[A-Za-z]*\d+[A-Za-z]+\d)[A-Za-z\d]{8,}
               |-?\d+(?:[.,:]\d+)*(?=[A-Za-z]{0,3}(?![^\W_])))(?:(?<=\d)|(?![^\W_])))
    ) | (?P<hash>(?<=\w@)[0-9a-f]{4,8}\b) | (?P<query>(?<=\w)\?[\w.%-]+=[^\s'"]*)""",
    re.VERBOSE,
)
_MASKS = {"path": "<path>/", "query": "", "email": "<email>", "time": "<time>"}
_MAY_VARY = re.compile(r"[\d/\\@?]|[a-f]{8}")
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*')""")
_TYPE_NOISE = re.compile(r"^Uncaught (?:\(in promise\) )?| ?\[.*|`\d.*|<(?!locals>).*")


def printable(text: str) -> str:
    """One line of bounded length that any database or terminal takes."""
    if len(text) > _LONGEST:
        text = text[: _LONGEST // 2] + text[-_LONGEST // 2 :]
    return text.strip() if text.isprintable() else " ".join(_UNPRINTABLE.sub(" ", text).split())


def masked(message: str) -> str:
    """Ids, numbers, times and folders masked. Error codes and quoted names tell bugs apart, and stay."""
    message = " ".join(printable(message).split())
    return _VARIABLE.sub(_mask, message) if _MAY_VARY.search(message) else message


def _mask(match: re.Match[str]) -> str:
    return match[0] if match.lastgroup == "code" else _MASKS.get(match.lastgroup or "", "<n>")


def unquoted(message: str) -> str:
    return _QUOTED.sub("<text>", message)


def simple_type(printed: str) -> str:
    """The type without its package, which SDKs leave out."""
    name = _TYPE_NOISE.sub("", printable(printed)) or printable(printed)
    return re.split(r"[.\\:]", name)[-1] or name
