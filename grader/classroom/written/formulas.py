"""LaTeX in Markdown. As in Jupyter, it is set aside first, so that no `_` or `*` of a formula is read as emphasis."""

import html
import re
from collections.abc import Callable

from latex2mathml.converter import convert

FORMULA = re.compile(
    r"(?P<code>^ {0,3}(?P<fence>```|~~~)(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)|`[^`\n]+`|\\\$)"
    r"|\$\$(?P<display>(?s:.{1,10000}?))\$\$"
    r"|(?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}(?s:.{1,10000}?)\\end\{(?P=name)\})"
    r"|\$(?P<inline>(?:\\.|[^$\\\n]|\n(?!\s*\n)){1,2000})\$",
    re.MULTILINE,
)
PLACE = re.compile("\ue000(\\d+)\ue001")
ALIGNMENT = re.compile(r"\\(begin|end)\{(?:aligned|align|alignat|eqnarray|gather|gathered|multline)\*?\}")
"""latex2mathml knows only `align`, whose lines it numbers unless it has a star."""
BEFORE_AN_ARGUMENT = re.compile(
    r"(?<!<msub>)(?<!<msup>)(<mi>[a-z]{2,}</mi>)(?=<(?:mi|mn|msub|msup|msubsup|mfrac|mover)\b)"
)
"""LaTeX leaves a thin space after a name such as `ln`, and latex2mathml none."""
TEXT = re.compile(r"(?<=<mtext>).*?(?=</mtext>)", re.DOTALL)


def around_formulas(markdown: str, render: Callable[[str], str]) -> str:
    """`render` turns Markdown into HTML. The result is not yet safe."""
    formulas: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        formulas.append(_as_mathml(found["inline"] or found["display"] or found["environment"], not found["inline"]))
        return f"\ue000{len(formulas) - 1}\ue001"

    page = render(FORMULA.sub(set_aside, markdown.replace("\ue000", "")))
    return PLACE.sub(lambda found: formulas[int(found[1])] if int(found[1]) < len(formulas) else found[0], page)


def _as_mathml(formula: str, is_display: bool) -> str:
    """One that cannot be read is shown as it was typed. So is one with a `%`, after which LaTeX drops the line."""
    as_typed = f"<code>{html.escape(formula)}</code>"
    if re.search(r"(?<!\\)%", formula):
        return as_typed
    try:
        mathml = convert(ALIGNMENT.sub(r"\\\1{align*}", formula), display="block" if is_display else "inline")
    except Exception:  # it has a class for each kind of slip, and no common one
        return as_typed
    mathml = BEFORE_AN_ARGUMENT.sub(r"<mrow>\1<mtext>&#x2009;</mtext></mrow>", mathml)
    # latex2mathml does not escape what `\text` holds.
    return TEXT.sub(lambda found: found[0].replace("<", "&lt;"), mathml)
