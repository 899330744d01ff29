import re


def test_hand_ins_that_differ_only_in_names_and_comments_are_listed(evening):
    original = evening.right.replace("    loss = ", "    errors = errors + 0 * len(errors)\n" * 20 + "    loss = ")
    evening.hand_in(
        {"a/loss.py": original, "b/loss.py": "# mine\n" + original.replace("errors", "e"), "c/loss.py": evening.slip}
    )
    (twins,) = evening.run().concerns

    assert twins.title == "Identical but for names and comments"
    assert [[row.person.id for row in group] for group, _detail in twins.items] == [["a", "b"]]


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
