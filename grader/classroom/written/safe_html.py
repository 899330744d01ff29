"""Makes a student's HTML safe to show: it keeps text, tables, formulas, links and the hand-in's own pictures."""

import re
import warnings
from collections.abc import Callable

import nh3
from bs4 import BeautifulSoup, Tag
from markupsafe import Markup, escape

from grader.text import Translator, _

PROSE = "a b blockquote br center code del div em hr i img ins kbd mark p pre s small span strike strong sub sup u"
TABLES = "caption dd details dl dt li ol summary table tbody td tfoot th thead tr ul"
MATHML = (
    "math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow ms mspace msqrt mstyle "
    "msub msubsup msup mtable mtd mtext mtr munder munderover"
)
OF_MATHML = (
    "accent columnalign display displaystyle fence form largeop linethickness lspace mathvariant maxsize minsize "
    "movablelimits notation rspace scriptlevel stretchy"
)
ATTRIBUTES = {
    **{tag: set(OF_MATHML.split()) for tag in MATHML.split()},
    **{"mspace": {"width"}, "a": {"href"}, "img": {"src", "alt", "width"}, "ol": {"start"}},
    **{tag: {"colspan", "rowspan"} for tag in ("td", "th")},
}
TAGS = {*PROSE.split(), *TABLES.split(), *MATHML.split()}
STRUCK_OUT = re.compile("line-through", re.IGNORECASE)
NOT_SHOWN = ("iframe", "video", "audio", "object", "embed", "canvas")
TAG = re.compile(r"""</?(?P<name>\w+)(\s+[\w:-]+\s*=\s*("[^"]*"|'[^']*'|[^\s>]+))*\s*/?>""")
KNOWN_TAGS = {*nh3.ALLOWED_TAGS, *NOT_SHOWN, "font", "big", "svg", "script", "style"}

Pictures = Callable[[str], str | None]
"""From what an `img` names to a `data:` address, if the hand-in holds it."""


def if_it_is_a_tag(text: str) -> str:
    """In `a<b and c>d`, the middle only looks like one, and must not vanish."""
    found = TAG.fullmatch(text)
    return text if found and found["name"].lower() in KNOWN_TAGS else str(escape(text))


def made_safe(html: str, pictures: Pictures, translate: Translator) -> Markup:
    """The sanitiser comes last, so nothing before it needs to be right for the page to be safe."""
    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(html, "html.parser")
    for heading in page.find_all(["h1", "h2", "h3", "h4", "h5", "h6"]):  # they are not the page's own
        heading.name = "strong"
        heading.wrap(page.new_tag("p"))
    for tag in page.find_all(["img", "svg", *NOT_SHOWN]):
        _as_a_picture(tag, pictures, translate)
    for tag in page.find_all(style=STRUCK_OUT):  # of all that a style can say, this changes what the words mean
        tag.name, tag["class"] = tag.name if tag.name in TAGS else "span", "struck"
    cleaned = nh3.clean(
        str(page),
        tags=TAGS,
        attributes=ATTRIBUTES,
        allowed_classes={tag: {"struck"} for tag in TAGS},
        attribute_filter=_if_harmless,
        url_schemes={"http", "https", "data"},
        url_relative="deny",
    )
    return Markup(cleaned)


def _as_a_picture(tag: Tag, pictures: Pictures, translate: Translator) -> None:
    """Whatever cannot be shown leaves a word in its place."""
    source = str(tag.get("src") or tag.name)
    address = pictures(source) if tag.name == "img" else None
    if address:
        tag["src"], tag["alt"] = address, tag.get("alt") or translate(_("A picture"))
    else:
        tag.replace_with(translate(_("[Not shown here: {name}]", name=source[:200])))


def _if_harmless(_tag: str, attribute: str, value: str) -> str | None:
    """An SVG in an `img` can neither run a script nor load anything."""
    allowed = {"src": ("data:image/",), "href": ("http://", "https://")}
    return value if value.startswith(allowed.get(attribute, "")) else None
