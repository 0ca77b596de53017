"""A paper's experimental section: a new algorithm against the published runs of the rivals.

Only the new algorithm is run, on the grouped instances. The tables, the figures and a main.tex
for pdflatex go to results/paper. --quick takes one instance and four seeds.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import costfront as cf

# The budget and the form are the defaults. These add what the figures need.
PROTOCOL = {"checkpoints": [100, 200, 500, 1000, 2000, 5000], "details": True, "keep_fronts": True}
POPULATION = 50
PREAMBLE = r"""\documentclass{article}
\usepackage[landscape,margin=1.5cm]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
\section*{Experiments}
All algorithms had 10,000 evaluations of the scrambled form. A cell gives the mean (standard
deviation) over the seeds, and the best of each row is in bold. The signs $+$, $-$ and $\approx$
mean better than, worse than and not told apart from the climbers (rank-sum test, 5\%).
Brackets count the runs that found no feasible point. Their hypervolume is 0. By the other
measures they rank last, and the mean is that of the remaining runs.
"""


def climbers(task, seed):
    """Untuned hill climbers, each with its own weights. A step redraws about two variables."""
    random = np.random.default_rng(seed)
    weights = random.dirichlet(np.ones(task.n_obj), POPULATION)
    shape = POPULATION, task.n_var
    X = random.uniform(task.xl, task.xu, shape)
    F, G = task.evaluate(X)
    while True:  # evaluating ends the run when the budget is spent
        # Each climber moves to the least violation, and among those to its best weighted sum.
        violation = np.tile(G.clip(0).sum(axis=1), (POPULATION, 1))
        kept = np.lexsort([weights @ F.T, violation])[:, 0]
        redrawn = random.random(shape) < 2 / task.n_var
        steps = np.where(redrawn, random.uniform(task.xl, task.xu, shape), X[kept])
        new_F, new_G = task.evaluate(steps)
        X = np.vstack([steps, X[kept]])
        F = np.vstack([new_F, F[kept]])
        G = np.vstack([new_G, G[kept]])


def add_table(name, frame, caption, width=r"\linewidth"):
    (out / f"{name}.tex").write_text(cf.studies.to_latex(frame, digits=3), "utf-8")
    body = rf"\resizebox{{{width}}}{{!}}{{\input{{{name}}}}}"
    parts.append(
        rf"\begin{{table}}[!ht]\centering\caption{{{caption}}}\smallskip{body}\end{{table}}"
    )


def add_figure(name, ax, caption):
    ax.figure.savefig(out / f"{name}.pdf")
    plt.close(ax.figure)
    body = rf"\includegraphics[width=0.5\linewidth]{{{name}}}"
    parts.append(rf"\begin{{figure}}[!ht]\centering{body}\caption{{{caption}}}\end{{figure}}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true")
quick = parser.parse_args().quick
out = Path("results/paper")
out.mkdir(parents=True, exist_ok=True)

rivals = cf.studies.published()
rivals = rivals[rivals["problem"].str.startswith("grouped/")]
shown = rivals["problem"].iloc[0]
if quick:
    rivals = rivals[(rivals["problem"] == shown) & (rivals["seed"] < 4)]
problems = list(rivals["problem"].unique())
seeds = rivals["seed"].unique().tolist()
mine = cf.studies.compare_algorithms(problems, climbers, seeds=seeds, **PROTOCOL)
table = pd.concat([mine, rivals], ignore_index=True)

parts = [PREAMBLE]
captions = {
    "hv_ratio": "Hypervolume, as a share of the exact front's. Higher is better.",
    "igd_plus": "IGD+ from the exact front. Lower is better.",
    "first_feasible": "Evaluations up to the first feasible point. Lower is better.",
}
for metric, caption in captions.items():
    results = cf.studies.results_table(table, metric)
    add_table(metric, results.rename(index=lambda name: name.removeprefix("grouped/")), caption)
summary = cf.studies.summarize(table)
caption = "Median hypervolume ratio, mean rank, and the comparison with the first row."
add_table("ranks", summary, caption, width=r"0.6\linewidth")

add_figure("convergence", cf.plots.convergence(table), "Median and quartiles over the seeds.")
add_figure("ecdf", cf.plots.ecdf(table), "Targets reached within a budget.")
add_figure("fronts", cf.plots.attainment(table, problem=shown), "What half of the runs attained.")
add_figure("differences", cf.plots.critical_difference(table), "A bar joins those not told apart.")
(out / "main.tex").write_text("\n".join([*parts, r"\end{document}", ""]), "utf-8")
print(summary.to_string(), f"Now run pdflatex main.tex in {out}", sep="\n")
