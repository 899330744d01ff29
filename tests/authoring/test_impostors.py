from grader.authoring.impostors import fooled_by_impostors
from grader.running.answer_key import AnswerKey
from tests.support import with_rubric


def test_an_impostor_is_compared_with_conventions_and_with_no_mistake(context, monkeypatch):
    def expected(key, check, variants=(), *others, **options):
        asked.update(each.id for each in variants)
        return really_expected(key, check, variants, *others, **options)

    asked, really_expected = set(), AnswerKey.expected
    monkeypatch.setattr(AnswerKey, "expected", expected)
    unit = context.loaded.assignment.units["hinge_naive"]

    assert fooled_by_impostors(with_rubric(context, accept=["lecture-hinge"]), unit) == []
    assert asked == {"lecture-hinge"}
