import jinja2

from grader.authoring.messages import marked_in, missing_translations, untranslated
from grader.text import Translator
from tests.support import ROOT, checks, run, wrapped


def engine_messages():
    yield from marked_in(ROOT.glob("grader/**/*.py"))
    templates = jinja2.Environment(extensions=["jinja2.ext.i18n"])
    for path in ROOT.glob("grader/*/templates/*.html"):
        for _line, _function, found in templates.extract_translations(path.read_text("utf-8")):
            yield found if isinstance(found, str) else found[0]


def test_the_engines_catalogue_has_every_message_and_no_other():
    french = Translator("fr")
    assert untranslated(engine_messages(), french) == []
    assert set(french.catalogue) == set(engine_messages())


def test_every_assignment_is_in_both_languages(course):
    for loaded in map(course.load, course.ids):
        names = {path.name for path in loaded.folder.iterdir()}
        assert names >= {
            "fr.po",
            *(f"{kind}.{lang}.md" for kind in ("statement", "walkthrough") for lang in ("en", "fr")),
        }
        assert list(missing_translations(loaded)) == []


def test_nested_messages_are_translated_and_students_text_is_not(context_for):
    french = context_for("tp1", language="fr")
    result = checks(run(french, wrapped("loss, dW.T"), "softmax_vec"))
    raised = checks(run(french, wrapped("{}['Failed {x}']"), "softmax_vec"))

    assert "on attendait un tableau de forme (5, 3)" in result["softmax_vec.data_gradient"].message
    assert "Le code a levé `KeyError: 'Failed {x}'` (utils/loss.py, ligne" in raised["softmax_vec.data_loss"].message
