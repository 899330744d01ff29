"""What `grader batch` tells in the terminal when it does not get through."""

from click.testing import CliRunner

from grader.classroom import batch
from grader.classroom.console import print_batch
from grader.cli.classroom import batch as command
from tests.classroom.conftest import evening  # noqa: F401
from tests.support import write


def test_a_library_that_the_reference_lacks_is_named_with_what_to_do(evening, capsys):  # noqa: F811
    lacking = evening.right.replace("# BEGIN SOLUTION", "# BEGIN SOLUTION\n    import no_such_library")
    write(evening.folder / "course", {"reference/hw/loss.py": lacking})
    evening.hand_in({"ada/loss.py": evening.right})
    print_batch(evening.run(), evening.out)

    assert "No module named 'no_such_library'. Install it beside the grader" in capsys.readouterr().out


def test_an_interrupted_batch_says_how_to_go_on(tmp_path, monkeypatch):
    def interrupted(*_arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(batch, "run_batch", interrupted)
    done = CliRunner().invoke(command, [str(write(tmp_path / "class", {"a.py": ""})), f"--out={tmp_path / 'out'}"])

    assert (done.exit_code, "Run the same command to go on" in done.stderr) == (1, True)
