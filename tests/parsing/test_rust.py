from parsing.samples import captured, chains

from samecrash import Frame


def test_full_backtrace():
    [trace] = captured("rust_full")
    [panic] = trace.exceptions
    assert (trace.thread, len(panic.frames)) == ("main", 49)
    assert panic.message.startswith("called `Result::unwrap()`")
    assert panic.frames[18] == Frame("shop::price::h5137a013a75c7aa5", None, "/srv/app/shop.rs", 1)


def test_panic_without_a_backtrace_has_its_place():
    assert captured("rust_no_backtrace")[0].exceptions[0].frames == (Frame(None, None, "shop.rs", 1),)


def test_error_with_a_backtrace():
    text = """\
Error: could not load

Caused by:
    0: open failed
    1: No such file (os error 2)

Stack backtrace:
   0: anyhow::error::<impl core::convert::From<E> for anyhow::Error>::from
   1: app::load
             at ./src/main.rs:3:5
   2: main
   3: <unknown>
   4: BaseThreadInitThunk
"""
    assert chains(text, "rust") == [
        [
            (
                None,
                [
                    "anyhow::error::<impl core::convert::From<E> for anyhow::Error>::from",
                    "app::load",
                    "main",
                    None,
                    "BaseThreadInitThunk",
                ],
            )
        ]
    ]


def test_old_panic_after_one_without_a_backtrace():
    text = """\
thread 'a' panicked at src/a.rs:1:1:
x
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
thread '<unnamed>' panicked at 'it's bad', src/b.rs:2:2
stack backtrace:
   0: rust_begin_unwind
   1: core::ops::function::impls::<impl core::ops::function::FnOnce<A> for &F>::call_once
   2: enum2$<core::result::Result<u8,str$> >::unwrap<u8>
   3: core::ptr::drop_in_place<fn() -> u8>
   4: -[NSApplication run]
"""
    assert chains(text, "rust") == [
        [(None, [None])],
        [
            (
                None,
                [
                    "rust_begin_unwind",
                    "core::ops::function::impls::<impl core::ops::function::FnOnce<A> for &F>::call_once",
                    "enum2$<core::result::Result<u8,str$> >::unwrap<u8>",
                    "core::ptr::drop_in_place<fn() -> u8>",
                    "-[NSApplication run]",
                ],
            )
        ],
    ]
