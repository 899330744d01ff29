"""A PDF's pages, without anything that would make the reader's viewer act."""

import io
import logging

ACTIONS = ("/A", "/AA", "/FS", "/RichMediaContent", "/Movie", "/Sound", "/3DD")


def inert_pdf(content: bytes) -> bytes | None:
    """None if it cannot be read. What is written in a form or a note stays."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        writer = pypdf.PdfWriter()
        for page in pypdf.PdfReader(io.BytesIO(content)).pages:
            for part in (page, *(each.get_object() for each in page.annotations or ())):
                for key in ACTIONS:
                    part.pop(key, None)
            writer.add_page(page, excluded_keys=("/Parent",))
        writer.write(stream := io.BytesIO())
    except Exception:  # a damaged file can lead to any
        return None
    return stream.getvalue()
