"""Fuzz the API with Schemathesis, on a scratch store of the demo's reports. Options go to Schemathesis.

python fuzz/api.py --max-examples 100
"""

import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

PROGRAMS = Path(sys.executable).parent
# Left out: that all data of the right shape is accepted. Text with no trace in it is rightly refused.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,use_after_free,unsupported_method"
)

with tempfile.TemporaryDirectory() as folder:
    demo = str(files("samecrash") / "demo/reports.jsonl.gz")
    subprocess.run([PROGRAMS / "samecrash", "add", demo], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    serve = [PROGRAMS / "samecrash", "serve", "--port", "0"]
    with subprocess.Popen(serve, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            schema = server.stdout.readline().split()[-1] + "/openapi.json"
            fuzz = [PROGRAMS / "schemathesis", "run", schema, "--checks", CHECKS, *sys.argv[1:]]
            sys.exit(subprocess.run(fuzz, cwd=folder).returncode)
        finally:
            server.terminate()
