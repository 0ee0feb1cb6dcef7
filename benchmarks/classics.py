"""The classic presets beside the programs that they follow: `python benchmarks/classics.py`.

Times are of the fit alone, from a table in memory whose text is coded already: factors, nominal attributes or
pandas categories. A peer that is absent is skipped: Debian has r-cran-rpart and weka.
"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from timing import SHARED, peak_megabytes, seconds, shared_index

import hornbeam as hb

WEKA = Path("/usr/share/java/weka.jar")

RPART = """library(rpart)
given <- commandArgs(TRUE)
table <- read.csv(given[1], stringsAsFactors = TRUE, na.strings = "")
for (folds in c(0, 10)) cat(system.time(rpart(as.formula(paste(given[2], "~ .")), table, xval = folds))[3], "")"""

# The first fit warms the virtual machine up, and is not timed.
J48 = """import weka.classifiers.trees.J48;
import weka.core.Instances;
public class Timed {
    public static void main(String[] given) throws Exception {
        Instances table = new Instances(new java.io.BufferedReader(new java.io.FileReader(given[0])));
        table.setClassIndex(table.numAttributes() - 1);
        new J48().buildClassifier(new Instances(table, 0, 20000));
        long start = System.nanoTime();
        new J48().buildClassifier(table);
        long middle = System.nanoTime();
        new weka.classifiers.Evaluation(table).crossValidateModel(new J48(), table, 3, new java.util.Random(1));
        System.out.println((middle - start) / 1e9 + " " + (System.nanoTime() - middle) / 1e9);
    }
}"""


def printed_times(*command):
    return [float(word) for word in subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()]


def write_arff(frame, path):
    coded, lines = frame.copy(), ["@relation table"]
    for index, (name, column) in enumerate(frame.items()):
        if column.dtype == "category":
            coded[name] = column.cat.rename_categories(range(len(column.cat.categories)))
        kind = f"{{{','.join(map(str, coded[name].cat.categories))}}}" if column.dtype == "category" else "numeric"
        lines.append(f"@attribute c{index} {kind}")
    path.write_text("\n".join([*lines, "@data", coded.to_csv(index=False, header=False, na_rep="?")]))


def report(work, ours, peer, theirs):
    ours()
    took = seconds(ours)
    print(
        f"{work:<32}{took:7.3f} s {peak_megabytes(ours):7.1f} MB  {theirs / took:5.1f}x {peer} ({theirs:.2f} s)",
        flush=True,
    )


def main(folder):
    has_rpart = (
        shutil.which("Rscript")
        and not subprocess.run(["Rscript", "-e", "library(rpart)"], capture_output=True).returncode
    )
    for name in ("adult", "flights"):
        entry = shared_index()[name]
        path, target = SHARED / entry["file"], entry["target"]
        frame = pd.read_csv(path)
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        fit = partial(hb.fit, frame, target)
        if has_rpart:
            (folder / "timed.R").write_text(RPART)
            alone, validated = printed_times("Rscript", folder / "timed.R", path, target)
            report(f"{name}, cart", partial(fit, algorithm="cart"), "rpart", alone)
            report(f"{name}, cart, 10 folds", partial(fit, algorithm="cart", cv=10), "rpart", validated)
        else:
            print("rpart is absent")
        if WEKA.exists() and shutil.which("javac"):
            (folder / "Timed.java").write_text(J48)
            write_arff(frame, folder / "table.arff")
            alone, validated = printed_times(
                "java", "-Xmx12g", "-cp", WEKA, folder / "Timed.java", folder / "table.arff"
            )
            report(f"{name}, c4.5", partial(fit, algorithm="c4.5"), "J48", alone)
            report(
                f"{name}, c4.5, 3 folds",
                partial(hb.cross_validate, frame, target, algorithm="c4.5", cv=3),
                "J48",
                validated,
            )
        else:
            print("Weka or a Java compiler is absent")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
