"""The figures, as a Markdown table."""

from collections.abc import Mapping, Sequence

from benchmarks.peers.contenders.ours import Ours
from benchmarks.peers.measure import Measurement


def table(measurements: Sequence[Measurement], labels: Mapping[str, str]) -> str:
    """`labels` maps each contender's name to the heading of its row."""
    seconds = {(each.contender, each.library): each.seconds for each in measurements}
    libraries = list(dict.fromkeys(each.library for each in measurements))
    rows = [["", *(cell for each in libraries for cell in (f"{each}, s per submission", "our speed-up"))]]
    for name, label in labels.items():
        row = [label]
        for library in libraries:
            speed_up = seconds[name, library] / seconds[Ours.name, library]
            row += [f"{seconds[name, library]:.3f}", "" if name == Ours.name else f"{speed_up:.1f}×"]
        rows.append(row)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
