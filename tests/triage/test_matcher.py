from math import sqrt

import numpy as np
import pytest
from histories import java, sighting, tracker
from hypothesis import given
from hypothesis import strategies as st

from samecrash.config import Settings
from samecrash.errors import InputError
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.model import Frame, Thrown, Trace
from samecrash.triage import overlap
from samecrash.triage.features import FEATURES
from samecrash.triage.matcher import Matcher
from samecrash.triage.memory import MemoryHistory
from samecrash.triage.weights import Weights


@pytest.fixture(scope="module")
def sightings():
    return LabelledHistory.of(tracker(), Settings()).sightings


def stocked(sightings, batch=1000):
    matcher, history = Matcher(), MemoryHistory()
    for number, seen in enumerate(sightings):
        assert history.record(seen, str(number), number, anchor=True)
    for start in range(0, len(sightings), batch):
        some = sightings[start : start + batch]
        matcher.add([seen.frames for seen in some], [seen.profile for seen in some])
    return matcher, history


def test_batching_and_saving_change_no_match(sightings, tmp_path):
    known, asked = sightings[:140], sightings[140:]
    bulk, history = stocked(known)
    stocked(known[:100])[0].save(tmp_path)
    loaded = Matcher.load(tmp_path)
    loaded.add([seen.frames for seen in known[100:]], [seen.profile for seen in known[100:]])
    expected = [bulk.rank(seen, history) for seen in asked]
    for other in (stocked(known, batch=1)[0], loaded):
        assert [other.rank(seen, history) for seen in asked] == expected


def test_matches_are_sorted_probabilities_with_evidence(sightings):
    matcher, history = stocked(sightings[:-1])
    matches = matcher.rank(sightings[-1], history, k=60)
    scores = [match.score for match in matches]
    assert len({match.bucket for match in matches}) == len(matches) == 60
    assert scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] < 1
    best = matches[0]
    log_odds = Weights.default().bias + sum(evidence.weight for evidence in best.evidence)
    assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(best.score, abs=0.01)


def test_a_title_finds_a_report_that_shares_no_frame(sightings):
    title = "Quota ledger overflows at midnight"
    wanted = sighting(frames=["a.Quota.spend", "a.Ledger.post", "a.Clock.tick"], title=title)
    matcher, history = stocked([wanted, *sightings])
    asked = sighting(frames=["b.Night.roll", "b.Day.end", "b.Loop.turn"], title=title.upper())
    assert matcher.rank(asked, history)[0].bucket == 0


def test_a_crash_that_shares_nothing_matches_nothing(sightings):
    matcher, history = stocked(sightings)
    assert matcher.rank(sighting(frames=["zig", "zag", "zog"]), history) == []


def test_a_deleted_row_keeps_its_place():
    matcher, seen = Matcher(), sighting(java("a.B.c", "a.B.d"))
    matcher.add([[], seen.frames], [b"", seen.profile])
    assert len(matcher) == 2 and 1 in matcher.neighbours(seen)


def test_profiles_are_bounded():
    frames = tuple(Frame(f"com.acme.C{n}.{'m' * 50}", line=2**70 + n) for n in range(5_000))
    wordy = " ".join(a + b + c for a in "abcdefgh" for b in "abcdefgh" for c in "abcdefgh")
    chain = tuple(Thrown(f"E{n}", wordy, frames[n:]) for n in range(20))
    seen = sighting(traces=[Trace("java", chain)], title=wordy + "\ud800")
    assert len(seen.profile) < 3_000 and len(seen.frames) <= 256
    matcher, history = stocked([seen])
    assert matcher.rank(seen, history)[0].score > 0.9


names = st.lists(
    st.sampled_from([f"app.C{n}.run{n}" for n in range(12)]), min_size=1, max_size=10, unique=True
)


@given(st.lists(names, min_size=2, max_size=6))
def test_compiled_overlap_agrees_with_its_definition(traces):
    seen = [sighting(frames=trace) for trace in traces]
    counts = np.zeros(overlap.COUNT_SLOTS, np.uint32)
    overlap.count_terms([it.profile for it in seen[1:]], counts)
    sums = overlap.overlaps([it.profile for it in seen], counts)[overlap.TOP]
    weights = [
        {
            name: 1 / depth / sqrt(2 + sum(name in it.frames for it in seen[1:]))
            for depth, name in enumerate(one.frames, 1)
        }
        for one in seen
    ]
    assert sums[overlap.TOTAL] == pytest.approx([sum(each.values()) for each in weights])
    products = [sum(weight * weights[0].get(name, 0) for name, weight in each.items()) for each in weights]
    assert sums[overlap.PRODUCT] == pytest.approx(products)


def test_features_lie_between_0_and_1_and_missing_fields_count_for_nothing(sightings):
    bare = [
        sighting(frames=["com.acme.Lone.run"]),
        sighting(traces=[Trace("native", (Thrown(None, "SIGBUS"),))]),
    ]
    matcher, history = stocked([*sightings, *bare])
    everything = history.at_rows(range(len(matcher)))
    for seen in (*bare, sightings[0]):
        values = matcher.compare(seen, history, everything).values
        assert values.min() >= -1e-6 and values.max() <= 1 + 1e-6
    values = dict(zip(FEATURES, matcher.compare(bare[0], history, everything).values.T, strict=True))
    assert not any(values[name].any() for name in ("title", "component", "other_type", "other_lines"))


def test_weights_survive_json():
    assert Weights.from_json(Weights.default().to_json()) == Weights.default()
    assert list(Weights.default().order) == list(FEATURES)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"order": 1, "odds": 2, "bias": 0}',
        '{"order": {"old": 1}, "odds": {"old": 1}, "bias": 0}',
    ],
)
def test_other_weights_are_refused(text):
    with pytest.raises(InputError):
        Weights.from_json(text)
