"""A PDF's pages, without anything that would make the reader's viewer act."""

import io

from grader.sandbox.limited import within_limits

ACTIONS = ("/A", "/AA", "/FS", "/RichMediaContent", "/Movie", "/Sound", "/3DD")


def inert_pdf(content: bytes) -> bytes | None:
    """None if it cannot be read within these limits. What is written in a form or a note stays."""
    return within_limits(_pages_of, content, seconds=20, memory=1 << 30)


def _pages_of(content: bytes) -> bytes:
    import pypdf

    writer = pypdf.PdfWriter()
    for page in pypdf.PdfReader(io.BytesIO(content)).pages:
        for part in (page, *(each.get_object() for each in page.annotations or ())):
            for key in ACTIONS:
                part.pop(key, None)
        writer.add_page(page, excluded_keys=("/Parent",))
    writer.write(stream := io.BytesIO())
    return stream.getvalue()
