"""Plots like the paper's figures 4 to 7, and the S-curve. Those of single pairs show the first seed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from samecrash.evaluation.lsh.protocols import CHOICES, FAMILIES, FUNCTIONS, KEY_LENGTHS, Run
from samecrash.evaluation.lsh.tables import figure, grouped, means, shape
from samecrash.evaluation.output import plot
from samecrash.hashing.codes import chance_of_finding

_DOTS = {"s": 5, "alpha": 0.35, "linewidths": 0}
_DIAGONAL = {"xy1": (0, 0), "slope": 1, "color": "grey", "linewidth": 0.8}
_UNIT = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}


def write_plots(folder: Path, runs: Sequence[Run]) -> None:
    firsts = [seeds[0] for seeds in grouped(runs).values()]
    for protocol, family in dict.fromkeys((run.protocol, run.family) for run in runs):
        some = [run for run in firsts if (run.protocol, run.family) == (protocol, family)]
        name, title = f"{protocol}-{family}.png", f"{family}, {protocol} protocol"
        _collisions(folder / f"collisions-{name}", title, some)
        _f_scores(folder / f"f-score-{name}", title, some)
        _curves(folder / f"s-curve-{name}", title, some)
        if not np.isnan(some[0].points.continuous).all():
            _binarisation(folder / f"binarisation-{name}", title, some)
    _taus(folder / "kendall-tau.png", runs)


def _collisions(path: Path, title: str, runs: list[Run]) -> None:
    with plot(path, f"Collision rate against score: {title}", len(runs)) as panels:
        for axes, run in zip(panels, runs, strict=True):
            axes.scatter(run.points.scores, run.points.collision_rates, **_DOTS)
            axes.axline(**_DIAGONAL)
            axes.set(title=run.measure, xlabel="score", ylabel="share of equal codes", **_UNIT)


def _binarisation(path: Path, title: str, runs: list[Run]) -> None:
    with plot(path, f"What is trained against what is hashed: {title}", len(runs)) as panels:
        for axes, run in zip(panels, runs, strict=True):
            axes.scatter(run.points.continuous, run.points.collision_rates, **_DOTS)
            axes.axline(**_DIAGONAL)
            axes.set(
                title=run.measure, xlabel="continuous similarity", ylabel="share of equal codes", **_UNIT
            )


def _f_scores(path: Path, title: str, runs: list[Run]) -> None:
    with plot(path, f"The queries' F-scores by (L, K): {title}", len(runs)) as panels:
        for axes, run in zip(panels, runs, strict=True):
            boxes = [
                dict(
                    zip(("whislo", "q1", "med", "q3", "whishi"), run.tables[length].f_quantiles, strict=True)
                )
                | {"label": shape(length)}
                for length in KEY_LENGTHS
            ]
            axes.bxp(boxes, showfliers=False)
            axes.tick_params("x", labelrotation=45)
            axes.set(title=run.measure, ylabel="F-score", ylim=_UNIT["ylim"])


def _curves(path: Path, title: str, runs: list[Run]) -> None:
    scores = np.linspace(0, 1, 101)
    with plot(path, f"Pairs found (dots) and equation 2 (lines): {title}", len(runs)) as panels:
        for axes, run in zip(panels, runs, strict=True):
            for length in CHOICES:
                (line,) = axes.plot(
                    scores, chance_of_finding(scores, FUNCTIONS // length, length), linewidth=1
                )
                found = run.curves[length]
                middles = (np.arange(len(found)) + 0.5) / len(found)
                axes.plot(middles, found, ".", color=line.get_color(), label=shape(length))
            axes.set(title=run.measure, xlabel="score", ylabel="share found", **_UNIT)
        panels[0].legend(title="(L, K)", loc="lower right", fontsize="small")


def _taus(path: Path, runs: Sequence[Run]) -> None:
    groups = grouped(runs)
    protocols, measures, families = (list(dict.fromkeys(names)) for names in zip(*groups, strict=True))
    with plot(path, "Kendall's τ on binary codes", len(protocols), columns=1, size=(12, 3.4)) as panels:
        for axes, protocol in zip(panels, protocols, strict=True):
            for place, family in enumerate(families):
                taus = [means(groups[protocol, measure, family], figure("tau"))[0] for measure in measures]
                middles = np.arange(len(measures)) + 0.8 * ((place + 0.5) / len(families) - 0.5)
                axes.bar(
                    middles, taus, 0.8 / len(families), label=family, color=f"C{list(FAMILIES).index(family)}"
                )
            axes.set_xticks(range(len(measures)), measures, rotation=20)
            axes.set(title=f"{protocol} protocol", ylabel="τ", ylim=(0, 1))
        panels[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
