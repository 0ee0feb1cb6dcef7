"""What the report adds to a fit, in seconds, memory and bytes; and the picture's time beside scikit-learn's.

Run it as: python benchmarks/report.py [TABLE ...]
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier, plot_tree
from timing import SHARED, peak_megabytes, seconds, shared_index

import hornbeam as hb

COMMAND = [sys.executable, "-c", "from hornbeam.cli import main; main()"]


def report_line(name, algorithm, folder):
    """The added time is that of `hornbeam fit --report`, less that of `hornbeam fit`."""
    entry, page = shared_index()[name], folder / "report.html"
    path = SHARED / entry["file"]
    tree = hb.fit(path, entry["target"], algorithm=algorithm)
    memory = peak_megabytes(lambda: tree.report(page, path))
    fit = [*COMMAND, "fit", path, "--target", entry["target"], "--algorithm", algorithm]
    plain, reported = (
        seconds(lambda command=command: subprocess.run(command, check=True, capture_output=True), budget=3)
        for command in (fit, [*fit, "--report", page])
    )
    figures = f"{plain:7.2f} {reported - plain:8.2f} {page.stat().st_size / 1e6:8.2f} {memory:8.0f}"
    return f"{name:10} {algorithm:8} {tree.n_leaves:7,} {figures}"


def picture_line(leaves):
    data = pl.read_csv(SHARED / shared_index()["letter"]["file"])
    model = DecisionTreeClassifier(max_leaf_nodes=leaves).fit(data.drop("letter").to_numpy(), data["letter"])
    tree = hb.from_sklearn(model)

    def peer():
        figure = FigureCanvasAgg(Figure()).figure
        plot_tree(model, filled=True, ax=figure.subplots())
        figure.savefig(io.BytesIO(), format="svg")

    ours, theirs = seconds(tree.to_svg), seconds(peer)
    return f"SVG of letter, {leaves} leaves: {ours:.3f} s, against plot_tree's {theirs:.2f} s ({theirs / ours:.0f}×)"


def main(names):
    print(f"{'table':10} {'preset':8} {'leaves':>7} {'fit, s':>7} {'adds, s':>8} {'file, MB':>8} {'peak, MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            for algorithm in ("auto", "greedy"):
                print(report_line(name, algorithm, Path(folder)), flush=True)
    print(picture_line(60))


if __name__ == "__main__":
    main(sys.argv[1:] or ["ames", "flights"])
