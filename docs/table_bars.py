"""An MkDocs hook: GitHub needs a bar in a table's code escaped, and MkDocs shows the escape."""

import re


def on_page_content(html: str, **_: object) -> str:
    return re.sub(r"(?s)<td>.*?</td>", lambda cell: cell[0].replace(r"\|", "|"), html)
