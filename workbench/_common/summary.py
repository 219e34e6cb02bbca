"""Readable summaries of models and fits, for the prompt and the notebook."""

import sys
from html import escape


class Summarised:
    """Shows the title and facts from ``_summary`` in place of a dump of arrays."""

    def _summary(self) -> tuple[str, dict[str, str]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, facts = self._summary()
        return f"<{title}: " + "; ".join(f"{name} {fact}" for name, fact in facts.items()) + ">"

    def __str__(self) -> str:
        # On Windows a pipe has a code page, which lacks most characters that a label may hold.
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        return repr(self).encode(encoding, "backslashreplace").decode(encoding)

    def _repr_html_(self) -> str:
        title, facts = self._summary()
        cell = '<td style="text-align:left">{}</td>'.format
        # MathJax leaves <code> alone, so a label such as $x$ stays as typed.
        rows = "".join(
            f"<tr>{cell(escape(name))}{cell(f'<code>{escape(fact)}</code>')}</tr>"
            for name, fact in facts.items()
        )
        head = f'<tr><th colspan="2" style="text-align:left">{escape(title)}</th></tr>'
        return f"<table>{head}{rows}</table>"
