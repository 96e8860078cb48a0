"""Writes the fixtures of a new format version, once, when it is released: python tests/formats/make.py 2"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from crashes import crash, row

import samecrash as sc

TRACES = [
    [f"shop.area{bug % 7}.Class{bug}.step{depth}" for depth in range(3)] + [f"shop.Main.run{bug % 5}"]
    for bug in range(60)
]


def write(folder):
    with (
        tempfile.TemporaryDirectory() as scratch,
        sc.Store(Path(scratch) / "store.db", sc.Settings()) as store,
    ):
        store.add_many(
            [
                crash(1, id="a", release="1.0", title="Grüße", component="cart", severity="major"),
                crash(1, 1, id="b"),
                crash(2, id="c"),
                row("T-1", 3, resolved=False),
                row("T-2", 4, "T-1"),
                sc.Report(traces=sc.parse(crash(5).text), id="sdk", fingerprint=["mine"], project="mobile"),
                *(
                    sc.Report(frames=frames, id=f"f{n}", bucket=f"f{n}", project="frames")
                    for n, frames in enumerate(TRACES)
                ),
            ]
        )
        store.train("pdm")
        store.split(1, ["b"])
        store.link(2, "SHOP-1")
        store.resolve(3, "2.0")
        store.reject(1, 3)
        store.merge(1, 2)
        store.backup(copy := Path(scratch) / "copy.db")
        (folder / "store.db.gz").write_bytes(gzip.compress(copy.read_bytes()))
        lines = "".join(f"{json.dumps(line)}\n" for line in store.export())
        (folder / "export.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    codes = {}
    for encoder in ("weighted", "cnn"):
        family = sc.DeepLSH("pdm", encoder, functions=8).fit(
            [trace[-2:] for trace in TRACES[:12]] if encoder == "cnn" else TRACES
        )
        family.save(folder / f"{encoder}.npz")
        codes[encoder] = family.encode(TRACES[:3]).tolist()
    (folder / "codes.json").write_text(json.dumps({"traces": TRACES[:3], "codes": codes}))


if __name__ == "__main__":
    (target := Path(__file__).with_name(sys.argv[1])).mkdir()
    write(target)
