from parsing.samples import captured, chains

from samecrash import Frame


def test_members_of_an_aggregate():
    [trace] = captured("javascript_aggregate")
    [aggregate] = trace.exceptions
    assert [[thrown.type for thrown in member.exceptions] for member in aggregate.members] == [
        ["SyntaxError"],
        ["RangeError", "Error"],
        ["Error"],
    ]


def test_eval_is_placed_where_it_was_called():
    assert captured("javascript_eval")[0].exceptions[0].frames[0] == Frame(
        "rule", None, "/srv/app/shop.js", 6
    )


def test_code_is_no_part_of_the_type():
    assert captured("javascript_assert")[0].exceptions[0].type == "AssertionError"


def test_place_in_a_message_is_no_frame():
    assert chains("Error: bad token at rules.js:3:9\n    at read (/a.js:1:2)", "javascript") == [
        [("Error", ["read"])]
    ]


def test_forms_of_v8_frames():
    text = """\
Uncaught (in promise) DOMException: Failed to execute
    at HTMLButtonElement.<anonymous> (http://localhost:3000/a.js?t=1:1:2)
    at Object.next [as then] (webpack-internal:///(app)/./src/x.tsx:3:4)
    at <anonymous>:1:5
    at new Promise (<anonymous>)
    at async Promise.allSettled (index 2)
    at Foo (http://x/main.js:10)
    at div
    at runMicrotasks (<anonymous>)
    at wasm://wasm/0001:wasm-function[3]:0x1a
    at native
    at bar (native)
    at baz (address at index.android.bundle:1:234)
"""
    assert chains(text, "javascript") == [
        [
            (
                "DOMException",
                [
                    "HTMLButtonElement.<anonymous>",
                    "Object.next [as then]",
                    None,
                    "Promise",
                    "Promise.allSettled",
                    "Foo",
                    "runMicrotasks",
                    None,
                    "bar",
                    "baz",
                ],
            )
        ]
    ]


def test_own_error_class_with_a_cause_property():
    text = """\
/a/b.js:3
ValidationFailed: name is required
    at check (/a/b.js:3:9)
    at Object.<anonymous> (/a/b.js:5:1) {
  code: 'E1',
  cause: Error: inner
      at x (/a/c.js:1:1)
}
"""
    assert chains(text, "javascript") == [
        [("ValidationFailed", ["check", "Object.<anonymous>"]), ("Error", ["x"])]
    ]


def test_headers_of_node_and_deno():
    text = """\
Error: Cannot find module 'x'
Require stack:
- /a/b.js
    at Module._resolveFilename (node:internal/modules/cjs/loader:1:2)
    at node:internal/main/run_main_module:28:49 {
  code: 'MODULE_NOT_FOUND'
}
(node:12) UnhandledPromiseRejectionWarning: TypeError: x is not a function
    at f (/a/b.js:1:2)
error: Uncaught Error: deno
    at file:///a/b.ts:1:7
"""
    assert chains(text, "javascript") == [
        [("Error", ["Module._resolveFilename", None])],
        [("TypeError", ["f"])],
        [("Error", [None])],
    ]


def test_firefox_async_and_eval():
    text = """\
Error: x
load/<@https://a.b/c.js:1:2
async*start@https://a.b/c.js:3:4
promise callback*init/this.x<@https://a.b/c.js:3:4
EventListener.handleEvent*@https://a.b/c.js:9:1
@debugger eval code:1:7
global code@https://a.b/c.js:3:4
f@https://a.b/c.js line 2 > eval:1:1
"""
    assert chains(text, "javascript") == [
        [("Error", ["load/<", "start", "init/this.x<", None, None, "global code", "f"])]
    ]


def test_firefox_console():
    text = """\
Uncaught TypeError: a is undefined
    measure https://a.b/c.js:10
    <anonymous> https://a.b/c.js:12
"""
    assert chains(text, "javascript") == [[("TypeError", ["measure", None])]]


def test_jest_prints_no_type():
    text = """\
  ● cart › adds

    expect(received).toBe(expected)

    Expected: 2
    Received: 1

      3 | test('x', () => {
    > 4 |   expect(1).toBe(2);
        |             ^

      at Object.toBe (src/cart.test.js:4:13)
"""
    assert chains(text, "javascript") == [[(None, ["Object.toBe"])]]
