import os
import subprocess
import sys

from samecrash.measures import spread

KERNEL = """
from samecrash.measures.compiled import kernel
from callee import answer

@kernel
def ask():
    return answer()

print(ask())
"""
CALLEE = "from samecrash.measures.compiled import step\n\n@step\ndef answer():\n    return {}\n"


def run(folder, answer, **environment):
    (folder / "caller.py").write_text(KERNEL)
    (folder / "callee.py").write_text(CALLEE.format(answer))
    command = [sys.executable, "-B", "-c", "import caller"]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout)


def test_a_change_to_a_callee_in_another_file_is_compiled(tmp_path):
    assert [run(tmp_path, 1), run(tmp_path, 2)] == [1, 2]


def test_a_read_only_install_caches_in_the_home_folder_or_not_at_all(tmp_path):
    # A file in the folder's place cannot be written into, even by root.
    (blocked := tmp_path / "__pycache__").touch()
    home = tmp_path / "home"
    assert run(tmp_path, 1, HOME=str(blocked), XDG_CACHE_HOME=str(blocked), NUMBA_CACHE_DIR="") == 1
    assert not list(tmp_path.rglob("*.nbi"))
    assert run(tmp_path, 1, HOME=str(home), XDG_CACHE_HOME=str(home), NUMBA_CACHE_DIR="") == 1
    assert list(home.rglob("*.nbi"))


def test_spread_covers_the_range_once():
    covered = []
    spread(lambda start, stop: covered.extend(range(start, stop)), 1001)
    assert sorted(covered) == list(range(1001))
