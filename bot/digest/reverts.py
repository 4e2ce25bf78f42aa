import re

_MENTION = re.compile(
    r"revert|roll(?:s|ed|ing)?[ -]?back|back(?:s|ed|ing)?[ -]?out|re-?land|re-?appl[yi]|roll[ -]?forward", re.I
)
_STATEMENT = re.compile(r"^\W*(?:this )?reverts\b", re.I | re.M)


def may_revert(title: str, body: str) -> bool:
    """Whether a change could undo or restore another. Cheap, and errs towards yes."""
    return bool(_MENTION.search(title) or ("everts" in body and _STATEMENT.search(body)))
