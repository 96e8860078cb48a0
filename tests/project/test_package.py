"""What users install works away from the checkout, with no extra."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from crashes import text

ROOT = Path(__file__).parents[2]


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, environment, tmp_path_factory):
    pip = [environment / "bin" / "pip", "--quiet"]
    if request.param == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", environment, ROOT)
        [source] = environment.glob("*.whl")
    else:
        source = f"git+{ROOT.as_uri()}"
    call(*pip, "uninstall", "--yes", "samecrash")
    call(*pip, "install", "--constraint", ROOT / "constraints.txt", source)
    return environment / "bin" / "samecrash"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


def test_every_source_and_data_file_is_inside(installed):
    [package] = installed.parents[1].glob("lib/*/site-packages/samecrash")
    tracked = call("git", "ls-tree", "-r", "--name-only", "HEAD", cwd=ROOT / "src" / "samecrash").split()
    assert "py.typed" in tracked
    assert [name for name in tracked if not (package / name).exists()] == []


def test_the_demo_and_the_main_job(installed):
    assert "Hashed search" in call(installed, "demo")
    call(installed, "add", input=text(1))
    call(installed, "link", "1", "SHOP-1")
    assert "ticket SHOP-1" in call(installed, "similar", input=text(1, 1))


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["serve"], "server"),
        (["buckets", "--db", "postgresql://127.0.0.1/none"], "postgres"),
        (["group", "--scheduler", "127.0.0.1:1"], "dask"),
        (["train", ROOT / "src/samecrash/demo/reports.jsonl.gz", "--encoder", "cnn", "-o", "model"], "train"),
    ],
)
def test_a_missing_extra_is_answered_with_its_install_command(installed, arguments, extra):
    done = subprocess.run([installed, *arguments], input="", capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert f'pip install ".[{extra}]"' in done.stderr


def test_shell_completion(installed):
    typed = {"_SAMECRASH_COMPLETE": "complete_bash", "COMP_WORDS": "samecrash re", "COMP_CWORD": "1"}
    assert call(installed, env=os.environ | typed).split() == ["reject", "resolve", "reopen"]


def test_the_server_extra_is_all_that_the_service_needs(tmp_path):
    call(sys.executable, "-m", "venv", environment := tmp_path / "environment")
    call(
        environment / "bin" / "pip",
        "install",
        "--quiet",
        "--constraint",
        ROOT / "constraints.txt",
        f"{ROOT}[server]",
    )
    script = "import samecrash.server.run as run; print(run.__file__)"
    assert str(environment) in call(environment / "bin" / "python", "-c", script)
