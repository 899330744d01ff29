"""The code cells of a notebook, as plain Python with their line numbers kept."""

import json
import re
import warnings

# Cell magics whose body is still the student's Python.
TRANSPARENT = re.compile(r"\A(\s*)%%(time|timeit|capture|prun|writefile|file)\b.*")


def cells(content: bytes, kind: str = "code") -> dict[int, str]:
    """Return the cells of one kind by position, from 1. Raises ValueError for an unreadable notebook."""
    try:
        notebook = json.loads(content)
        # nbformat's reader insists on metadata, which students' tools strip, and is slow to import.
        if "worksheets" in notebook:
            import nbformat

            with warnings.catch_warnings(action="ignore"):
                notebook = nbformat.reads(json.dumps(notebook), as_version=4)  # type: ignore[no-untyped-call]
        numbered = enumerate(notebook["cells"], start=1)
        return {number: printable("".join(cell["source"])) for number, cell in numbered if cell["cell_type"] == kind}
    except Exception as error:  # whatever a malformed field leads to
        raise ValueError(printable(str(error))[:200]) from error


def printable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def without_magics(cell: str) -> str:
    """Turn IPython's syntax into calls on `get_ipython()`, which does nothing in the sandbox."""
    from IPython.core.inputtransformer2 import TransformerManager

    cell = TRANSPARENT.sub(r"\1", cell)
    blank_lines = cell[: len(cell) - len(cell.lstrip())].count("\n")  # IPython drops these
    return "\n" * blank_lines + TransformerManager().transform_cell(cell)  # type: ignore[no-untyped-call]
