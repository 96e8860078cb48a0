"""A real PostgreSQL on loopback, started and stopped by the tests."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg


def find_programs():
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    return max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


class Postgres:
    def __init__(self, programs):
        self._programs = programs
        self._names = itertools.count()
        self.folder = Path(tempfile.mkdtemp(prefix="samecrash-postgres-"))
        # The server refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()

    def _run(self, program, *arguments, **options):
        command = [self._programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(
            command, check=True, user=self._user, cwd=self.folder, stdout=subprocess.DEVNULL, **options
        )

    def start(self, **options):
        settings = f"-p {self._port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", settings, **options)

    def crash(self):
        try:
            self._run("pg_ctl", "stop", "-m", "immediate")
        except subprocess.CalledProcessError:
            # A server that cannot write ends by itself, at any moment.
            if (self.folder / "data" / "postmaster.pid").exists():
                raise

    def refuse_writes(self):
        """Until the next start, the server's processes cannot write past the first page of a file."""
        server = psutil.Process(int((self.folder / "data" / "postmaster.pid").read_text().split()[0]))
        for process in (server, *server.children()):
            subprocess.run(["prlimit", f"--pid={process.pid}", "--fsize=8192"], user=self._user)

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def new_database(self):
        server, name = f"postgresql://test@127.0.0.1:{self._port}", f"store{next(self._names)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"
