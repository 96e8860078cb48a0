import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parsing.samples import FOLDER, RUNTIMES, chain, outline, read
from parsing.wrappers import ALL, LINES, LOSSY, ONE_LINE, SURROUNDINGS

from samecrash import parse
from samecrash.parsing import locate

CLEAN_CASES = """
    dotnet/chinese_zai dotnet/mono_inner_exception dotnet/russian_v go/panic_several_goroutines
    go/windows_crlf java/module_and_loader_prefixes java/proxy_reflection_crlf
    java/spring_cglib_nested_message java/thread_dump_jstack javascript/firefox javascript/safari_native_code
    javascript/v8_cause
    native/asan_segv native/gdb_cpp_names native/gdb_thread_apply_all php/previous_next_chain
    python/faulthandler_two_threads python/ipython ruby/cause_chain ruby/ruby34_quotes_class_names
    rust/index_trait_impls rust/old_format_inlined_windows_crlf
"""
PATHS = RUNTIMES + [FOLDER / "cases" / f"{name}.txt" for name in CLEAN_CASES.split()]
CLEAN = {path.stem: read(path).replace("\r", "") for path in PATHS}
# Only indents say whose cause follows a suppressed exception, and only lines where pytest's source ends.
NEEDS_LAYOUT = {
    ("java_suppressed", "collapsed"),
    ("java_suppressed", "joined"),
    ("java_suppressed", "unindented"),
    ("python_pytest", "collapsed"),
    ("python_pytest", "joined"),
}
MAILED = ("quoted", "quoted_twice", "coloured", "crlf", "double_spaced")
"""What may happen to a text after its lines were cut."""


def any_of(wrappers, most):
    return st.lists(st.sampled_from(sorted(wrappers)), max_size=most, unique=True)


@pytest.mark.parametrize("kind", ALL)
def test_each_kind_in_every_language(kind):
    changed = [
        name
        for name, text in CLEAN.items()
        if (name, kind) not in NEEDS_LAYOUT and outline(parse(ALL[kind](text))) != outline(parse(text))
    ]
    assert changed == []


@pytest.mark.parametrize("kind", sorted({*SURROUNDINGS, *LINES, *ONE_LINE} - {"no_break_spaces"}))
def test_messages_places_and_nesting_survive_too(kind):
    assert [name for name, text in CLEAN.items() if parse(ALL[kind](text)) != parse(text)] == []


@settings(max_examples=400)
@given(st.sampled_from(sorted(CLEAN)), any_of(SURROUNDINGS, 1), any_of(LINES, 2), any_of(ONE_LINE, 1))
def test_combinations(name, surroundings, lines, one_line):
    text = CLEAN[name]
    for kind in surroundings + lines + one_line:
        text = ALL[kind](text)
    assert outline(parse(text)) == outline(parse(CLEAN[name]))


@settings(max_examples=300)
@given(st.sampled_from(sorted(CLEAN)), any_of(LOSSY, 1), any_of(SURROUNDINGS, 1), any_of(MAILED, 2))
def test_combinations_around_lost_line_breaks(name, lossy, surroundings, marked):
    text = CLEAN[name]
    for kind in surroundings + [kind for kind in lossy if (name, kind) not in NEEDS_LAYOUT] + marked:
        text = ALL[kind](text)
    assert outline(parse(text)) == outline(parse(CLEAN[name]))


def test_two_sources_that_crash_at_once_are_told_apart():
    one, other = CLEAN["python_chain"].splitlines(), CLEAN["proxy_reflection_crlf"].splitlines()
    mixed = [f"web-1  | {a}\nweb-2  | {b}\n" for a, b in zip(one, other + [""] * len(one), strict=False)]
    expected = parse(CLEAN["python_chain"]) + parse(CLEAN["proxy_reflection_crlf"])
    assert parse("".join(mixed)) == expected


def test_lines_are_those_of_the_original_text():
    text = (
        "starting\n" + ONE_LINE["json"](CLEAN["firefox"]) + "\n" + LOSSY["cut_at_50"](CLEAN["ruby_overflow"])
    )
    assert [(found.start, found.stop) for found in locate(text)] == [(1, 2), (3, text.count("\n"))]


def test_backslashes_in_paths_and_source_are_no_escapes():
    text = '  File "C:\\new\\test.py", line 1, in f\n    g("a\\n\\tb")\nOSError'
    [trace] = parse(text)
    assert (chain(trace), trace.exceptions[0].frames[0].file) == ([("OSError", ["f"])], "C:\\new\\test.py")


@pytest.mark.parametrize(
    "text",
    [
        "**a.BadException**\nat a.B.\\<init\\>(B.java:1)\nat a.B.my\\_call(B.java:2)",
        "{{a.BadException}}\n{{at a.B.<init>(B.java:1)}}\n{{at a.B.my_call([B.java:2|https://a.test/B])}}",
        '{"id":7,"stack":["a.BadException","  at a.B.<init>(B.java:1)","  at a.B.my_call(B.java:2)"]}',
        "E/App( 88): a.BadException\nE/App( 88): at a.B.<init>(B.java:1)\n"
        "W/Net( 51): a.OtherException\nE/App( 88): at a.B.my_call(B.java:2)",
    ],
)
def test_styles_arrays_and_another_process(text):
    assert outline(parse(text)) == [("java", [("a.BadException", ["a.B.<init>", "a.B.my_call"])])]
