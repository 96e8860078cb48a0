"""Traces as frameworks and system tools print them. The samples are model-written."""

import pytest
from parsing.samples import FOLDER, chains, read
from parsing.wrappers import ALL

from samecrash import parse
from samecrash.parsing import HINTS

EXPECTED = {
    "java_spark": [
        (
            "org.apache.spark.SparkException",
            [
                "java.lang.Integer.parseInt",
                "a.Job$.parse",
                "org.apache.spark.scheduler.DAGScheduler.abortStage",
                "a.Job$.main",
            ],
        ),
        ("java.lang.NumberFormatException", ["java.lang.Integer.parseInt", "a.Job$.parse"]),
    ],
    "python_rich": [("ZeroDivisionError", ["total", "main"])],
    "javascript_vitest": [("AssertionError", ["add", None])],
    "javascript_bun": [("error", ["f", None])],
    "javascript_hermes": [("TypeError", ["anonymous", "apply", "onPress"])],
    "dotnet_exception_data": [
        ("System.InvalidOperationException", ["Shop.Repo.SaveAsync", "Program.<Main>$", "Program.<Main>"]),
        (
            "Npgsql.PostgresException",
            [
                "Npgsql.Internal.NpgsqlConnector.ReadMessageLong",
                "System.Runtime.CompilerServices.TaskAwaiter.GetResult",
            ],
        ),
    ],
    "dotnet_event_log": [
        ("System.TypeInitializationException", ["Shop.Program.Main"]),
        ("System.IO.FileNotFoundException", ["System.IO.__Error.WinIOError", "Shop.Program.Load"]),
    ],
    "go_gin": [(None, ["runtime.panicmem", "h.(*H).Get", "gin.(*Context).Next"])],
    "native_logcat": [(None, ["abort", "Game::tick", "com.acme.Game.step", "Java_com_acme_run"])],
    "native_tombstone": [(None, ["Game::draw", "Game::tick"])],
    "native_systemd": [(None, [None, "raise", "cart_total", "main"])],
    "java_array": [("java.lang.NullPointerException", ["a.B.c", "a.B.d", "java.lang.Thread.run"])],
}


def sample(name):
    return read(FOLDER / "tools" / f"{name}.txt")


@pytest.mark.parametrize("kind", ["prose", "quoted", "crlf", "journald", "json", "docker_json"])
@pytest.mark.parametrize("name", EXPECTED)
def test_each_is_one_trace(name, kind):
    assert any(hint in sample(name).encode() for hint in HINTS)
    assert chains(ALL[kind](sample(name)), name.partition("_")[0]) == [EXPECTED[name]]


def test_hermes_addresses_are_no_part_of_the_path():
    assert parse(sample("javascript_hermes"))[0].exceptions[0].frames[0].file == "index.android.bundle"


def test_carriage_returns_as_a_workbook_spells_them():
    text = sample("python_rich")
    assert parse(text.replace("\n", "_x000D_\n")) == parse(text)
