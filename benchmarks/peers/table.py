"""The figures, as a Markdown table."""

from collections.abc import Mapping, Sequence

from benchmarks.peers.contenders.ours import Ours, OursWithoutLines
from benchmarks.peers.measure import Measurement


def table(measurements: Sequence[Measurement], labels: Mapping[str, str]) -> str:
    """`labels` maps each contender's name to the heading of its row."""
    seconds = {(each.contender, each.library): each.seconds for each in measurements}
    libraries = list(dict.fromkeys(each.library for each in measurements))
    headings = [""]
    for library in libraries:
        headings += [f"{library}, s per submission", "times ours", "times ours with no lines"]
    rows = [headings]
    for name, label in labels.items():
        row = [label]
        for library in libraries:
            row.append(f"{seconds[name, library]:.3f}")
            for ours in (Ours, OursWithoutLines):
                row.append(f"{seconds[name, library] / seconds[ours.name, library]:.1f}")
        rows.append(row)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
