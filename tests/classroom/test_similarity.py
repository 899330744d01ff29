"""Copies rank first whatever their disguise, and what everyone has counts for nothing."""

import csv
import zipfile

import pytest

from grader.classroom.similarity.code import traits_of_code
from grader.classroom.similarity.pairs import read_similarity
from grader.classroom.similarity.profile import Profile
from grader.classroom.similarity.ranking import Author, rank
from grader.classroom.similarity.side_by_side import side_by_side
from grader.submission.source import Source
from tests.support import markdown, notebook, write

ORIGINAL = """
import numpy as np
def squared_loss(predictions, targets):
    count = predictions.shape[0]
    gaps = np.subtract(predictions, targets)
    total = np.einsum("ij,ij->", gaps, gaps)
    return total / (2 * count), np.divide(gaps, count)
"""
DISGUISED = '''
import numpy
def squared_loss(p: "array", t):
    """Mine."""
    d: object = numpy.subtract(p, t)  # the errors
    pass
    unused = 3 * p
    also_unused = unused + 1
    s = numpy.einsum("ab,ab->", d, d)
    if False:
        s = s + 1
    n = p.shape[0]
    print("here", n)
    d = d
    return s / (n * 2), numpy.divide(d, n)
'''
OTHERS = [
    "def squared_loss(p, t):\n    return ((p - t) ** 2).sum() / 2 / len(p), (p - t) / len(p)\n",
    "def squared_loss(p, t):\n    e = p - t\n    return 0.5 * (e * e).sum(1).mean(), e * (1 / len(e))\n",
    "def squared_loss(p, t):\n    g = -(t - p) / len(t)\n    return (g * (p - t)).sum() * 0.5, g\n",
]


def traits(text):
    return set(traits_of_code([Source("a.py", text.encode())]))


def subject(team, code=(), prose=(), mistakes=()):
    return Author(Profile([], list(code), list(prose), dict.fromkeys(mistakes, "")), team)


def ranked(subjects, starter=()):
    return [(pair.first, pair.second) for pair in rank(subjects, starter).pairs]


def test_names_order_comments_and_idle_lines_change_no_trait():
    assert traits(DISGUISED) == traits(ORIGINAL)
    assert len(traits(OTHERS[1]) & traits(ORIGINAL)) < len(traits(ORIGINAL)) / 5


def traits_around(line):
    return traits(f"import numpy as xp\ndef f(self, a, b, c):\n    a = c * 2\n    {line}\n    return a - 1\n")


@pytest.mark.parametrize(
    "spellings",
    [
        ("a = np.dot(a.T, b)", "a = a.T @ b", "a = a.T.dot(b)", "a = xp.matmul(np.transpose(a), b)", "a = a.t().mm(b)"),
        ("a = np.sum(a * b, axis=1)", "a = (a * b).sum(axis=1)", "a = np.multiply(b, a).sum(1)"),
        ("a = torch.mean(a, dim=0)", "a = a.mean(0)"),
        ("a += b * c", "a = a + b * c", "a = b * c + a", "a = np.add(a, b * c)"),
        ("a = np.reshape(np.square(a), (b, -1))", "a = (a ** 2).reshape(b, -1)"),
        ("a[b, c] -= 1", "a[b, c] = a[b, c] - 1"),
        ("self.w /= np.max(a)", "self.w = self.w / a.max()"),
    ],
)
def test_the_spelling_of_an_operation_changes_no_trait(spellings):
    for other in spellings[1:]:
        assert traits_around(other) == traits_around(spellings[0]), other


def test_an_update_that_nothing_reads_counts_in_either_spelling():
    assert traits("def step(w, dw):\n    w -= 0.1 * dw") == traits("def step(w, dw):\n    w = w - 0.1 * dw") != set()


def test_different_operations_stay_different():
    lines = ("a = a @ b.T", "a = b.T @ a", "a = a * b.T", "a -= b.T", "a = b.T - a", "a = a.sum(0)", "a = a.sum(1)")

    assert len({frozenset(traits_around(line)) for line in lines}) == len(lines)


def test_the_starter_and_what_most_share_count_for_nothing():
    of_most, given = range(100), range(100, 200)
    subjects = [subject("a", [*of_most, *given]), subject("b", [*of_most, *given]), subject("c", of_most), subject("d")]

    assert (ranked(subjects), ranked(subjects, given)) == ([(0, 1)], [])


def test_teammates_are_no_pair():
    assert ranked([subject("a", range(50)), subject("a", range(50)), subject("b", [99])]) == []


@pytest.mark.parametrize("kind", ["prose", "mistakes"])
def test_answers_and_rare_mistakes_raise_a_pair(kind):
    subjects = [subject("a", range(20)), subject("b", range(20))]
    subjects += [subject(team, range(20, 40), **{kind: [7]}) for team in "cd"]

    assert ranked(subjects) == [(2, 3), (0, 1)]


def test_adding_to_a_copy_hides_nothing():
    plain, padded = ([subject("a", range(60)), subject("b", range(size)), subject("c")] for size in (60, 600))

    assert rank(plain, ()).pairs[0].score == rank(padded, ()).pairs[0].score


def test_a_batch_lists_the_pairs_with_an_earlier_years_and_tells_no_student(evening):
    evening.add_to_rubric("manual: {q1: {points: 1, title: Question 1}}\n")
    answer = notebook(
        markdown("## Question 1\nThe loss is half of the mean of the squares, so its slope is the error.")
    )
    evening.hand_in({f"s{at}/loss.py": text for at, text in enumerate(OTHERS)})
    evening.hand_in({"=copy/loss.py": DISGUISED, "=copy/a.ipynb": answer})
    old = {
        "2025/old/loss.py": ORIGINAL,
        "2025/old/a.ipynb": answer,
        "2025/x/loss.py": "x = 1",
        "2025/y/loss.py": "y = 1",
    }
    evening.run(earlier=[write(evening.folder, old) / "2025"])
    grades = evening.table()
    evening.run()

    top = next(csv.DictReader((evening.out / "similarity.csv").read_text("utf-8-sig").splitlines()))
    assert (top["first"], top["second"], float(top["answers"]) > 0) == ("'=copy", "2025/old", True)
    assert [(row["student"], row["squared"]) for row in grades] == [
        ("'=copy", "10"),
        *((f"s{at}", "10") for at in range(3)),
    ]
    with zipfile.ZipFile(evening.out / "reports.zip") as reports:
        assert not any(b"2025" in reports.read(name).partition(b"<footer")[0] for name in reports.namelist())

    similarity = read_similarity(evening.out)
    pair = similarity.pairs[0]
    comparison = side_by_side(evening.out / pair.first.state, evening.out / pair.second.state, similarity.ignored)
    assert [line.number for line in comparison.code[0][0].lines if line.twin] == [5, 9, 12, 15]
    assert "half of the mean" in "".join(text for text, is_shared in comparison.answers["q1"][0] if is_shared)
