"""A syntax error costs only the top-level statement that holds it."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.submission import parsing
from grader.submission.source import Source
from tests.support import notebook

SOUND = [
    "import os",
    "def f(x):\n    '''Text\nat the margin\ndef g(): no\n'''\n    return x",
    "@decorator\n\n# why\n@other(1,\n2)\nclass C:\n    pass",
    "TABLE = [\n1,\n2,\n]",
    "if a:\n    b = 1\nelse:\n    b = 2",
    "try:\n    pass\nexcept E:\n    pass\nfinally:\n    pass",
    "total = 1 + \\\n2",
]
BROKEN = [
    "def h(:\n    pass",
    "def h():\n    return (1",
    "x = = 1",
    "def h():\n\tx\n        y",
    "print 'a'",
    "s = 'open",
]


def statements(text, path="a.py"):
    return Source(path, text.encode()).parsed.statements


def sound_ones(text):
    return [ast.dump(each.node) for each in statements(text) if not each.syntax_error]


@given(
    st.lists(st.sampled_from(SOUND), max_size=4), st.sampled_from(BROKEN), st.lists(st.sampled_from(SOUND), max_size=4)
)
def test_the_other_statements_are_as_python_reads_them(before, broken, after):
    text = "\n".join([*before, broken, *after])
    first_line = "\n".join([*before, ""]).count("\n") + 1

    (refused,) = (each for each in statements(text) if each.syntax_error)

    assert sound_ones(text) == sound_ones("\n".join([*before, *after]))
    assert first_line <= refused.syntax_error.line <= first_line + broken.count("\n")


def test_a_string_that_is_never_closed_does_not_swallow_the_next_definition():
    found = statements('def f():\n    """Open\n    return 1\ndef g():\n    """Closed."""\n    return 2\n')
    assert [(set(each.binds), bool(each.syntax_error)) for each in found] == [({"f"}, True), ({"g"}, False)]


def test_what_only_the_compiler_refuses_is_one_statement_too():
    assert [bool(each.syntax_error) for each in statements("a = 1\nreturn a\nb = 2")] == [False, True, False]


def test_a_file_of_nothing_but_errors_is_given_up():
    assert len(statements("x = = 1\n" * 5000)) == parsing.MAX_ERRORS + 1


@pytest.mark.parametrize(
    "export",
    [
        "!pip install x\n%matplotlib inline\ndef f():\n    pass",
        "\n\nget_ipython().run_cell_magic('time', '', 'def f():\\n    pass\\n')",
        "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n# def f():\n#     pass\n",
    ],
)
def test_an_export_keeps_its_definitions_and_their_lines(export):
    source = Source("tp.py", export.encode())
    assert source.definition("f").node.lineno == 3
    assert source.is_interactive


def test_cells_that_never_ran_come_before_those_that_did():
    cell = {"cell_type": "code", "metadata": {}, "outputs": []}
    cells = [
        cell | {"source": f"{name} = 1", "execution_count": count}
        for name, count in zip("abc", (9, None, 2), strict=True)
    ]
    source = Source("tp.ipynb", notebook(*cells).encode())
    assert [name for each in source.statements(in_order_run=True) for name in each.binds] == ["b", "c", "a"]
