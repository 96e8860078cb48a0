from parsing.samples import captured, case, chain, chains

from samecrash import Frame


def test_chain_is_outermost_first():
    [trace] = captured("python_chain")
    assert chain(trace) == [
        ("KeyError", ["chain", "<module>"]),
        ("Till.Jammed", ["sell", "chain"]),
        ("ValueError", ["price", "sell"]),
    ]
    assert trace.exceptions[1].message == "till 4"
    assert trace.exceptions[2].frames[0] == Frame("price", None, "/srv/app/shop.py", 5)


def test_groups_nest():
    [trace] = captured("python_group")
    first, second, third = trace.exceptions[0].members
    assert first == third
    assert [chain(member) for member in first.exceptions[0].members] == [
        [("ValueError", ["price", "<lambda>", "caught"])],
        [("OSError", [])],
    ]
    assert [thrown.type for thrown in second.exceptions] == ["Till.Jammed", "ValueError"]


def test_long_form_of_pytest():
    assert [chain(trace) for trace in captured("python_pytest")] == [
        [("ValueError", ["price", "test_price"])],
        [("AssertionError", ["test_total"])],
        [("KeyError", ["test_chain"]), ("ValueError", ["price", "test_chain"])],
    ]


def test_crashing_thread():
    assert captured("python_thread")[0].thread == "till-1"
    [trace] = case("python/faulthandler_two_threads")
    assert (trace.thread, trace.exceptions[0].message) == ("0x00007fdd473c7b80", "Segmentation fault")


def test_long_source_templates_and_lower_case_types():
    text = """\
Traceback (most recent call last):
  File "<stdin>", line 1, in <module>
  File "/a/b.py", line 2, in f
    x = g(a,
          ~^^^
    ...<2 lines>...
    )
    ^
psycopg2.errors.UniqueViolation: duplicate key
DETAIL:  Key (id)=(1) already exists.


The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/a/c.py", line 9, in Cart.total
  File "x.pyx", line 3, in pandas._libs.index.IndexEngine.get_loc
  File "/t/index.html", line 4, in top-level template code
  File "/t/index.html", line 4, in block 'body'
    {{ x }}
socket.timeout: timed out
"""
    assert chains(text, "python") == [
        [
            (
                "socket.timeout",
                [
                    "block 'body'",
                    "top-level template code",
                    "pandas._libs.index.IndexEngine.get_loc",
                    "Cart.total",
                ],
            ),
            ("psycopg2.errors.UniqueViolation", ["f", "<module>"]),
        ]
    ]


def test_tracebacks_between_log_lines():
    text = """\
ERROR:root:failed
Traceback (most recent call last):
  File "a.py", line 1, in <module>
    f()
  File "a.py", line 1, in f
    raise Stop
__main__.Stop
INFO:root:next
Traceback (most recent call last):
  File "a.py", line 1, in <module>
    f()
error: [Errno 111] refused
Traceback (most recent call last):
  File "a.py", line 1, in <module>
KeyboardInterrupt
"""
    assert chains(text, "python") == [
        [("__main__.Stop", ["f", "<module>"])],
        [("error", ["<module>"])],
        [("KeyboardInterrupt", ["<module>"])],
    ]


def test_syntax_error_without_a_traceback():
    text = """\
  File "a.py", line 3
    def f(:
          ^
SyntaxError: invalid syntax
"""
    assert chains(text, "python") == [[("SyntaxError", [None])]]


def test_ipython_7():
    text = """\
---------------------------------------------------------------------------
ZeroDivisionError                         Traceback (most recent call last)
<ipython-input-3-9e1622b385b6> in <module>
----> 1 f(0)

~/lib/m.py in f(x)
      1 def f(x):
----> 2     return 1/x

/usr/lib/python3/x.py in g(self, *args)
--> 12     foo: int

ZeroDivisionError: division by zero
"""
    assert chains(text, "python") == [[("ZeroDivisionError", ["g", "f", "<module>"])]]


def test_ipython_methods_and_cython():
    text = """\
ValueError                                Traceback (most recent call last)
Cell In[4], line 2, in f(x)
----> 2 g()

File ~/site-packages/pandas/core/frame.py:3761, in DataFrame.__getitem__(self, key)
-> 3761 indexer = 1

File pandas/_libs/index.pyx:147, in pandas._libs.index.IndexEngine.get_loc()

ValueError: x
"""
    assert chains(text, "python") == [
        [("ValueError", ["pandas._libs.index.IndexEngine.get_loc", "DataFrame.__getitem__", "f"])]
    ]


def test_lambda_prints_the_exception_first():
    text = "[ERROR] KeyError: 'a'\rTraceback (most recent call last):\r  File \"a.py\", line 2, in f\r    x()"
    assert chains(text, "python") == [[("KeyError", ["f"])]]


def test_a_printed_word_is_not_the_exception():
    text = '  File "a.py", line 2, in g\n    raise E\nDone\napp.Boom: x'
    assert chains(text, "python") == [[("app.Boom", ["g"])]]
