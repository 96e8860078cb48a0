"""The paper's tables 2 to 6 and figures 3 to 8."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from samecrash.evaluation.durfex.study import DAY, FUNCTIONS, Run, Study
from samecrash.evaluation.output import Table, plot
from samecrash.evaluation.ranking.metrics import mean_of
from samecrash.measures.arrays import Array

LIST_SIZES = (2, 5, 10, 15, 20, 25)
_LARGEST_GROUP = 10
_LONGEST_SPAN = 500
_SPAN_STEP = 50
_FIGURE = (7.0, 4.0)


def tables(study: Study) -> dict[str, Table]:
    """The tables of the time window need dates, and a duplicate inside it."""
    groups, inside = study.history.groups[study.queries], study.in_window
    made = {
        "table-2": _recall(study, f"Table 2. Bug recall rate, of {len(groups):,} duplicates", _all_ranks),
        "table-3": Table(
            "Table 3. Bug MRR, and the weights of equation 4",
            ("Approach", "MRR", "Low", "High", "MRR of the cosine alone", "Trace", "Component", "Severity"),
            [
                (
                    name,
                    *mean_of(1 / run.ranks, groups),
                    float(np.mean(1 / run.cosine_ranks)),
                    *run.weights.tolist(),
                )
                for name, run in study.runs.items()
            ],
        ),
    }
    if _has_window(study):
        made["table-4"] = _recall(
            study,
            f"Table 4. Bug recall rate within {study.window_days} days, of the {inside.sum():,} duplicates "
            "whose bug was reported in that time",
            _window_ranks,
        )
        made["table-5"] = Table(
            f"Table 5. Bug MRR within {study.window_days} days",
            ("Approach", "MRR", "Low", "High", "MRR of all duplicates"),
            [
                (
                    name,
                    *mean_of(1 / run.window_ranks[inside], groups[inside]),
                    float(np.mean(1 / run.window_ranks)),
                )
                for name, run in study.runs.items()
            ],
        )
    baseline = study.runs[FUNCTIONS].seconds.sum()
    made["table-6"] = Table(
        "Table 6. CPU time to compare each duplicate with all earlier reports",
        ("Approach", "Distinct terms", "Seconds", "Against functions"),
        [
            (name, run.terms, run.seconds.sum(), run.seconds.sum() / baseline)
            for name, run in study.runs.items()
        ],
    )
    return made


def write_figures(folder: Path, study: Study) -> None:
    period = "Year" if study.is_dated else "Tenth of the history"
    periods = np.unique(study.periods)
    sizes = np.bincount(study.history.groups)
    with plot(folder / "figure-3.png", "Figure 3. Sizes of duplicate groups", size=_FIGURE) as (axes,):
        counts = np.bincount(sizes.clip(max=_LARGEST_GROUP), minlength=_LARGEST_GROUP + 1)[2:]
        axes.bar_label(axes.bar([*map(str, range(2, _LARGEST_GROUP)), f"{_LARGEST_GROUP}+"], counts))
        axes.set(xlabel="Reports in the group", ylabel="Groups")
    with plot(folder / "figure-4.png", "Figure 4. Distinct functions and packages", size=_FIGURE) as (axes,):
        ends = np.searchsorted(study.periods, periods, side="right") - 1
        for label, terms in (("Functions", study.functions), ("Packages", study.packages)):
            axes.plot(periods, _distinct_so_far(terms)[ends], "o-", label=label)
        axes.set(xlabel=period, ylabel="Seen so far")
        axes.locator_params(axis="x", integer=True)
        axes.legend()
    _plot_recall(folder / "figure-6.png", "Figure 6. Bug recall rate", study, _all_ranks)
    if _has_window(study):
        title = "Figure 5. Days from a group's first report to its last"
        with plot(folder / "figure-5.png", title, size=_FIGURE) as (axes,):
            steps = (group_spans(study).clip(max=_LONGEST_SPAN) // _SPAN_STEP).astype(int)
            labels = [f"<{end}" for end in range(_SPAN_STEP, _LONGEST_SPAN + 1, _SPAN_STEP)]
            axes.bar_label(axes.bar([*labels, "more"], np.bincount(steps, minlength=len(labels) + 1)))
            axes.set(xlabel="Days", ylabel="Groups")
        title = f"Figure 7. Bug recall rate within {study.window_days} days"
        _plot_recall(folder / "figure-7.png", title, study, _window_ranks)
    with plot(folder / "figure-8.png", "Figure 8. Processing time", size=_FIGURE) as (axes,):
        asked, which = np.unique(study.periods[study.queries], return_inverse=True)
        for name, run in study.runs.items():
            axes.plot(asked, 1000 * np.bincount(which, run.seconds) / np.bincount(which), "o-", label=name)
        axes.set(xlabel=period, ylabel="CPU milliseconds a query")
        axes.locator_params(axis="x", integer=True)
        axes.legend(fontsize=8)


def group_spans(study: Study) -> Array:
    """The days from first to last report, for each group of two or more."""
    groups, times = study.history.groups, study.history.times
    last = times.copy()
    np.maximum.at(last, groups, times)
    return np.asarray((last - times)[np.bincount(groups, minlength=len(groups)) > 1] / DAY)


def _has_window(study: Study) -> bool:
    return study.is_dated and bool(study.in_window.any())


def _all_ranks(study: Study, run: Run) -> Array:
    return run.ranks


def _window_ranks(study: Study, run: Run) -> Array:
    return np.asarray(run.window_ranks[study.in_window])


def _recall(study: Study, title: str, ranks: Callable[[Study, Run], Array]) -> Table:
    rows = [
        (name, *(ranks(study, run)[:, None] <= LIST_SIZES).mean(axis=0).tolist())
        for name, run in study.runs.items()
    ]
    return Table(title, ("Approach", *(f"Top {size}" for size in LIST_SIZES)), rows)


def _plot_recall(path: Path, title: str, study: Study, ranks: Callable[[Study, Run], Array]) -> None:
    sizes = np.arange(LIST_SIZES[0], LIST_SIZES[-1] + 1)
    with plot(path, title, size=_FIGURE) as (axes,):
        for name, run in study.runs.items():
            axes.plot(sizes, (ranks(study, run)[:, None] <= sizes).mean(axis=0), label=name)
        axes.set(xlabel="List size", ylabel="Duplicates whose bug is listed", xticks=LIST_SIZES)
        axes.legend(fontsize=8)


def _distinct_so_far(terms: list[list[str]]) -> Array:
    seen: set[str] = set()
    counts = []
    for each in terms:
        seen.update(each)
        counts.append(len(seen))
    return np.array(counts)
