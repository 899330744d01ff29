import re

from grader.reports.files import write_reports
from grader.reports.output import OutputFolder
from tests.support import checks, edited, in_softmax, run, with_rubric

HIDDEN = "softmax_vec.penalty"


def published(result, folder):
    write_reports(result, OutputFolder(folder))
    return (folder / "report.html").read_text("utf-8") + (folder / "result.json").read_text("utf-8")


def test_nothing_of_a_hidden_checks_inputs_comes_out(context, tmp_path):
    leak = """
        if reg > 0.5:
            secret = 'LEAK' + 'ED' + str(reg)
            print(secret); np.int
            try: open('/' + secret)
            except OSError: raise ValueError(secret)
    """
    both = [HIDDEN, "softmax_vec.penalty_gradient"]
    shown = published(run(context, in_softmax(leak), "softmax_vec"), tmp_path)
    result = run(with_rubric(context, hidden=both), in_softmax(leak), "softmax_vec", verbose=True)

    assert "LEAKED" in shown
    assert "LEAKED" not in published(result, tmp_path)
    assert not any("np.int" in note for note in result.notes)
    assert (checks(result)[HIDDEN].status, checks(result)[HIDDEN].hidden) == ("error", True)


def test_a_hidden_check_keeps_its_verdict_and_hint_but_no_values(context, tmp_path):
    files = edited("0.5 * reg", "reg")
    public = checks(run(context, files, "softmax_vec"))[HIDDEN]
    result = run(with_rubric(context, hidden=[HIDDEN]), files, "softmax_vec")

    hidden = checks(result)[HIDDEN]
    assert (hidden.status, hidden.hint, hidden.score) == (public.status, public.hint, public.score)
    numbers = re.findall(r"\d\.\d{4,}", public.message)
    assert numbers
    assert not any(number in published(result, tmp_path) for number in numbers)
