from dataclasses import replace

import pytest
from histories import java, sighting, tracker

from samecrash.config import Settings
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.triage import learning
from samecrash.triage.learning import fit
from samecrash.triage.replay import DIFFERENT, LINKED, UNKNOWN, UNLINKED, Labelled, replay
from samecrash.triage.scoring import Model
from samecrash.triage.training import link_rate, train
from samecrash.triage.weights import Weights


@pytest.fixture(scope="module")
def history():
    made = LabelledHistory.of(tracker(), Settings())
    return list(map(Labelled, made.sightings, [report.id for report in made.reports], made.groups.tolist()))


def crash(name, caller="Main"):
    return sighting(java(f"{name}.One.run", f"{name}.Two.run", f"app.{caller}.run"))


def test_fit_learns_which_field_matters(history):
    result = fit([history])
    assert result.kept and result.after > result.before and result.duplicates == 120
    assert result.weights.order["component"] > Weights.default().order["component"]
    assert result.weights.order["title"] < Weights.default().order["title"]


def test_weights_that_do_no_better_are_not_kept(history):
    learned = fit([history]).weights
    again = fit([history], current=learned)
    assert not again.kept and again.weights == learned and "no better" in again.message


@pytest.mark.parametrize("size", [0, 1, 20])
def test_too_few_labels_change_nothing(history, size):
    result = fit([history[:size]])
    assert (result.kept, result.weights, result.after) == (False, Weights.default(), None)
    assert "Too few labels" in result.message


def test_guesses_teach_nothing(history):
    assert fit([[it._replace(group=None) for it in history]]).duplicates == 0


def test_work_is_bounded_to_the_newest_reports(history, monkeypatch):
    monkeypatch.setattr(learning, "MAX_QUESTIONS", 60)
    assert 50 <= fit([history, history]).duplicates <= 62


def test_only_people_make_certain_negatives():
    past = [
        Labelled(crash("a"), "identical but unlinked", 1),
        Labelled(crash("a", "Guess"), "guessed", None),
        Labelled(crash("a", "Other"), "unlinked", 2),
        Labelled(crash("a", "Split"), "split off", 3),
        Labelled(crash("a", "Same"), "linked", 4),
        Labelled(crash("a"), "asked", 4),
    ]
    (question,) = replay(past, {5}, different=[("split off", "linked"), ("linked", "long deleted")])
    assert question.is_duplicate
    assert question.labels.tolist() == [UNKNOWN, UNKNOWN, UNLINKED, DIFFERENT, LINKED]


def test_a_report_meets_only_its_past(history):
    whole = next(replay(history, {80}))
    cut = next(replay(history[:81], {80}))
    assert (whole.comparison.values == cut.comparison.values).all()


def test_missing_links_do_not_drag_the_scores_down():
    past = []
    for bug in range(160):
        second, is_linked = ("Main" if bug < 80 else "Job"), bug % 4 == 0
        past.append(Labelled(crash(f"p{bug}"), f"{bug}a", bug))
        past.append(Labelled(crash(f"p{bug}", second), f"{bug}b", bug if is_linked else -bug))
    questions = list(replay(past, range(len(past))))
    model = Model(train([questions], Weights.default()))
    assert link_rate(questions) == pytest.approx(0.25, abs=0.05)
    assert model.rank(questions[-1].comparison).scores[0] > 0.45


def test_rejections_lower_the_score_more_than_missing_links():
    past = [Labelled(crash(f"p{bug}", it), f"{bug}{it}", (bug, it)) for bug in range(10) for it in ("A", "B")]
    prior = replace(Weights.default(), bias=Weights.default().bias + 1)

    def score(different):
        questions = list(replay(past, range(len(past)), different))
        return Model(train([questions], prior)).rank(questions[-1].comparison).scores[0]

    assert score([(f"{bug}A", f"{bug}B") for bug in range(10)]) < score([])
