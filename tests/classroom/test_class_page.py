import re

from tests.support import needs


def page_of(evening):
    body = (evening.out / "index.html").read_text("utf-8").partition("<body>")[2].partition("<script>")[0]
    return " ".join(re.sub(r"<[^>]+>", " ", body).split())


def test_before_the_questions_are_marked_the_page_shows_the_codes_scores_and_where_to_mark(evening):
    evening.add_to_rubric("manual: {q1: 2}\n")
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    evening.hand_in({"c/p/loss.py": evening.right, "c/q/loss.py": evening.slip})

    assert needs(evening.run()) == {"Several files could be the answer": 1, "Awaiting a mark": 3}
    assert all(each in page_of(evening) for each in ("Median for the code 8.75 / 10", "grader mark "))


def test_a_teams_mistake_is_listed_once_under_all_its_members_in_the_reports_language(evening):
    evening.hand_in({"red/loss.py": evening.slip, "blue/loss.py": evening.right})
    evening.run(rosters=evening.roster("id,name,team\n1,Ada,red\n2,Bob,red\n3,Eve,blue\n"), language="fr")

    assert re.search(r"Erreurs les plus fréquentes 1 × missing-half .*? Ada \(1\) , Bob \(2\) Taux", page_of(evening))


def test_pass_rates_count_those_who_passed(evening):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.right, "c/loss.py": evening.slip})
    evening.run()
    rates = dict(
        re.findall(
            r'<tr><td>([^<]*)</td><td class="points">(\d of \d)', (evening.out / "index.html").read_text("utf-8")
        )
    )

    assert rates["The loss is right."] == "2 of 3"
    assert rates["The gradient is right."] == "3 of 3"


def test_a_change_of_credit_reaches_the_grades_with_nothing_run(evening):
    stub_gradient = evening.right.replace("errors / N", "0 * errors")
    evening.hand_in({"a/loss.py": stub_gradient})
    evening.run()
    before = evening.grades["a"]
    evening.rubric.write_text(evening.rubric.read_text().replace("credit:", "credit:\n  gradient-left-zero: 0.5"))

    assert evening.run().ran == 0
    assert (before, evening.grades["a"]) == ("2.86", "7.14")
