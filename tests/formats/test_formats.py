"""What a released version stored opens, whole, in this one. Never change a fixture: add the next."""

import gzip
import json
from pathlib import Path

import pytest
from crashes import crash, layout

import samecrash as sc
from samecrash.errors import InputError

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))
pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


def exported(folder):
    return [
        json.loads(line) for line in gzip.decompress((folder / "export.jsonl.gz").read_bytes()).splitlines()
    ]


def assert_whole(store, folder):
    now = json.loads(json.dumps(list(store.export())))
    for line in exported(folder)[1:]:
        assert any(line.items() <= other.items() for other in now), line
    assert store.check() == []
    assert store.check_recall()
    assert (store.add(crash(2)).bucket, store.similar(crash(4, 1))[0].bucket) == (1, 3)
    store.undo()
    assert ("c" in layout(store)[2], store.bucket(2).ticket, store.bucket(3).resolved_in) == (
        True,
        "SHOP-1",
        "2.0",
    )


def test_store(folder, tmp_path):
    (path := tmp_path / "store.db").write_bytes(gzip.decompress((folder / "store.db.gz").read_bytes()))
    with sc.Store(path) as store:
        assert_whole(store, folder)


def test_export(folder, location):
    with sc.Store(location) as store:
        store.restore(exported(folder))
        assert_whole(store, folder)


@pytest.mark.parametrize("encoder", ["weighted", "cnn"])
def test_model(folder, encoder, tmp_path):
    expected, model = json.loads((folder / "codes.json").read_text()), folder / f"{encoder}.npz"
    family = sc.DeepLSH.load(model)
    assert family.encode(expected["traces"]).tolist() == expected["codes"][encoder]
    assert sc.Index(expected["traces"], family=family).search(expected["traces"], k=1)[0].tolist() == [
        [0],
        [1],
        [2],
    ]
    (cut := tmp_path / "cut.npz").write_bytes(model.read_bytes()[:-200])
    with pytest.raises(InputError):
        sc.DeepLSH.load(cut)
