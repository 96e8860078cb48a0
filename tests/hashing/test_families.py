import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hashing_samples import shared_classes
from scipy.stats import kendalltau

from samecrash import DeepLSH, Index
from samecrash.errors import InputError
from samecrash.hashing import CNNH, HashFamily, MinHash, SimHash, measure_named
from samecrash.hashing.codes import collisions
from samecrash.hashing.tokens import KINDS, Traces, kind_numbers, tokenise
from samecrash.hashing.training import siamese, weights
from samecrash.hashing.training.pairs import Pairs
from samecrash.measures import Scorer


def rates(family, queries, known):
    return collisions(family.encode(queries), family.encode(known)) / family.functions


def saved(family):
    family.save(file := io.BytesIO())
    return file.getvalue()


def rewritten(content, name, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return file


@pytest.mark.parametrize(
    ("kind", "one", "other", "shared"),
    [
        ("frame", "a a b", "a a c", 1),
        ("repeat", "a a b", "a a a", 2),
        ("bigram", "a b c", "b c a", 1),
        ("bigram", "a", "a", 1),
        ("bigram", "a", "a b", 0),
        ("class", "p.A.f p.B.f", "p.A.g q.B.f", 1),
        ("class", "n::A::f", "n::A::g", 1),
        ("package", "p.q.A.f", "p.q.B.g", 1),
        ("package", "p.q.A.f", "p.r.A.f", 0),
        ("method", "p.A.f n::g", "q.B.f m::g", 2),
        ("depth", "a b c", "a c b", 1),
        ("height", "a b c", "b c", 2),
    ],
)
def test_token_kinds(kind, one, other, shared):
    tokens = [set(tokenise(Traces.of([t.split()]), kind_numbers(kind)).hashes[0]) - {0} for t in (one, other)]
    assert len(tokens[0] & tokens[1]) == shared


@pytest.mark.parametrize("measure", ["jaccard", "jaccard-bigram"])
def test_minhash_collides_at_the_jaccard_index(known, queries, measure):
    errors = rates(MinHash(measure, functions=1024), queries, known) - Scorer.over(known, measure).matrix(
        queries
    )
    assert np.abs(errors).max() < 0.07
    assert abs(errors.mean()) < 0.01


@pytest.mark.parametrize("measure", ["cosine", "tfidf"])
def test_a_simhash_bit_collides_by_the_angle(known, queries, measure):
    angles = np.arccos(Scorer.over(known, measure).matrix(queries).clip(0, 1))
    found = rates(SimHash(measure, functions=1024, bits=1).fit(known), queries, known)
    assert np.abs(found - (1 - angles / np.pi)).mean() < 0.02


def test_learned_functions_follow_the_measure_on_unseen_traces(trained, known, queries):
    scores = Scorer.over(known, "pdm").matrix(queries)
    near = scores > 0.2
    learned, plain = (rates(family, queries, known)[near] for family in (trained, MinHash()))
    assert kendalltau(scores[near], learned).statistic > kendalltau(scores[near], plain).statistic + 0.05
    assert np.abs(trained.similarity(learned) - scores[near]).mean() < 0.07
    assert (np.diff(trained.similarity(np.linspace(0, 1, 200))) >= 0).all()


def test_the_weights_gradient_is_the_slope_of_the_loss(known):
    rng, basis, kinds = np.random.default_rng(0), weights._basis(), np.arange(len(KINDS))
    pairs = Pairs(*rng.integers(100, size=(2, 300)), rng.random(300), np.ones(300))
    fit = weights._Fit(Traces.of(known), np.zeros(1, np.uint8), pairs, 10_000, basis)
    point, step = rng.random((2, len(kinds) * (basis.shape[1] + 1)))
    slope = (fit.loss(point + 1e-6 * step, kinds)[0] - fit.loss(point - 1e-6 * step, kinds)[0]) / 2e-6
    assert fit.loss(point, kinds)[1] @ step == pytest.approx(slope, rel=1e-4)


def test_training_is_seeded_and_reports_progress(trained, known):
    steps = []
    again = DeepLSH("pdm").fit(known, lambda done, total: steps.append(done / total))
    assert saved(again) == saved(trained)
    assert steps == sorted(steps) and steps[-1] == 1


def test_codes_do_not_depend_on_the_batch(trained, known):
    odd = [[], ["one"], ["a.b.c"] * 20_000, ["\udcff\0", "", "日本.語"]]
    together = trained.encode([*odd, *known])
    assert together.shape == (len(odd) + len(known), 64)
    assert np.array_equal(together[:20], [trained.encode([trace])[0] for trace in [*odd, *known][:20]])
    assert trained.encode([]).shape == (0, 64)


@pytest.mark.parametrize(
    "traces", [[["a", "b"]] * 8, [[f"f{n}"] for n in range(8)], [[]] * 8], ids=["equal", "unrelated", "empty"]
)
def test_training_survives_a_corpus_with_nothing_to_learn(traces):
    family = DeepLSH("fast").fit(traces)
    assert rates(family, [["a", "b"]], [["a", "b"], ["x.y.z"]]).tolist() == [[1, 0]]
    assert np.isfinite(family.calibration).all()


def test_generalised_hamming_and_its_gradient_match_equation_9():
    import jax

    rng = np.random.default_rng(0)
    hashes, pull = rng.uniform(-1, 1, (5, 3, 4)), rng.random((5, 5)) * (1 - np.eye(5))

    def plain(values):
        return 1 - abs(values[:, None] - values[None]).max(2).mean(2) / 2

    assert np.allclose(siamese.generalised_hamming(hashes), plain(hashes), atol=1e-6)
    ours, derived = (
        jax.grad(lambda h, f=f: (pull * f(h)).sum())(hashes) for f in (siamese.generalised_hamming, plain)
    )
    assert np.allclose(ours, derived, atol=1e-6)


def test_the_cnn_learns_and_then_encodes_without_jax(known, queries, tmp_path, monkeypatch):
    monkeypatch.setattr(siamese, "_STEPS", 300)
    monkeypatch.setattr(siamese, "_CNNH_STEPS", 100)
    family, scores = (
        DeepLSH("jaccard", "cnn").fit(known),
        Scorer.over(known, "jaccard").matrix(queries).ravel(),
    )
    ours, baseline = (
        np.corrcoef(scores, rates(f, queries, known).ravel())[0, 1]
        for f in (family, CNNH("jaccard").fit(known))
    )
    assert ours > max(0.9, baseline) and baseline > 0.5
    assert family.encode(queries).max() < 256
    family.save(tmp_path / "model")
    program = (
        "import sys; sys.modules['jax'] = None; import samecrash; "
        f"print(samecrash.DeepLSH.load(sys.argv[1]).encode({queries[:2]!r}).tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "model"])
    assert json.loads(printed) == family.encode(queries[:2]).tolist()


def test_models_load_from_paths_and_file_objects(trained, queries, tmp_path):
    for family in (trained, MinHash("jaccard-bigram", bits=5, seed=3), SimHash()):
        family.save(tmp_path / "model")
        for loaded in (HashFamily.load(tmp_path / "model"), type(family).load(io.BytesIO(saved(family)))):
            assert (type(loaded), loaded.measure) == (type(family), family.measure)
            assert np.array_equal(loaded.encode(queries), family.encode(queries))


def test_a_model_file_never_imports_its_function(known):
    content = saved(MinHash(shared_classes))
    loaded = MinHash.load(io.BytesIO(content))
    with pytest.raises(InputError, match="hashing_samples:shared_classes"):
        Index(known, family=loaded)
    assert len(Index(known, shared_classes, family=loaded)) == len(known)
    assert MinHash.load(io.BytesIO(content), shared_classes).measure == measure_named(loaded.measure_name)


def test_bad_model_files_get_plain_errors(trained, tmp_path):
    content, small = saved(trained), io.BytesIO()
    np.save(small, np.zeros((1, 1), np.float32))
    middle = len(content) // 2
    flipped = content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
    damaged = [
        *map(io.BytesIO, (b"", b"text", content[:middle], flipped)),
        *(rewritten(content, "model.json", lambda _, text=text: text) for text in (b"[]", b'{"format": 1}')),
        *(
            rewritten(content, name, lambda _: small.getvalue())
            for name in zipfile.ZipFile(io.BytesIO(content)).namelist()
        ),
    ]
    for file in damaged:
        with pytest.raises(InputError, match="damaged"):
            DeepLSH.load(file)
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        DeepLSH.load(
            rewritten(content, "model.json", lambda text: text.replace(b'"format": 1', b'"format": 2'))
        )
    with pytest.raises(InputError, match="cannot be read"):
        DeepLSH.load(tmp_path / "absent")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: DeepLSH(encoder="lstm"), "Unknown encoder"),
        (lambda: DeepLSH(bits=17), "from 1 to 16"),
        (lambda: DeepLSH().encode([["a"]]), "not trained"),
        (lambda: DeepLSH().fit([["a"]]), "at least 8"),
        (lambda: MinHash().encode(["a.b.c"]), "one trace is text"),
        (lambda: MinHash().encode([[1]]), "must be text"),
        (lambda: MinHash().encode([None]), "list of frame names"),
        (lambda: measure_named("no_such_module:f"), "cannot be imported"),
        (lambda: measure_named("math:pi"), "not a function"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
