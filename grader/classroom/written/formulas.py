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
RESPELLINGS = {
    r"\\(begin|end)\{(?:aligned|align|eqnarray|gather|gathered|multline)\*?\}": r"\\\1{align*}",
    r"\\(?:begin|end)\{equation\*?\}|\\(?:label|require)\{[^{}]*\}": "",
    r"\\\\\[[-\d. ]+[a-z]{2}\]|\\newline\b": r"\\\\",
    r"\\not\s*=": r"\\neq ",
    r"\\cancelto(\{[^{}]*\})": r"\\overset\1\\cancel",
    r"\\tag\b": r"\\qquad\\tag",
    r"\\math(?:bb|bbm|ds)\s*(?:1|\{1\})": "{𝟙}",
    r"\\(mathbb|mathcal|mathfrak)\s+([A-Za-z])": r"\\\1{\2}",
}
"""Into what latex2mathml and Chromium set rightly. The lines of an `align` with no star would get numbers."""
SHOWN_WRONGLY = re.compile(r'\\|<mi>[&}]<|linebreak=|<mpadded[^>]* width="0|"(double-struck|script|fraktur)"')
"""A command or a sign that was not understood. A break, an overlap or an alphabet that the page would lose."""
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
    """One that would be shown wrongly is shown as typed. So is one with a `%`, after which LaTeX drops the line."""
    as_typed, display = f"<code>{html.escape(formula)}</code>", "block" if is_display else "inline"
    for pattern, respelling in RESPELLINGS.items():
        formula = re.sub(pattern, respelling, formula)
    try:
        mathml = convert(formula, display=display)
        if "linebreak=" in mathml:
            mathml = convert(rf"\displaylines{{{formula}}}", display=display)
    except Exception:  # it has a class for each kind of slip, and no common one
        return as_typed
    if SHOWN_WRONGLY.search(mathml) or re.search(r"(?<!\\)%", formula):
        return as_typed
    mathml = BEFORE_AN_ARGUMENT.sub(r"<mrow>\1<mtext>&#x2009;</mtext></mrow>", mathml)
    # latex2mathml does not escape what `\text` holds.
    return TEXT.sub(lambda found: found[0].replace("<", "&lt;"), mathml)
