from parsing.samples import captured, chain, chains

from samecrash import Frame


def test_both_orders_give_one_chain():
    [trace] = captured("ruby_chain")
    assert [thrown.type for thrown in trace.exceptions] == ["RuntimeError", "ArgumentError"]
    assert trace.exceptions[1].frames[0] == Frame("block in sell", None, "shop.rb", 3)
    assert [chain(other) for other in captured("ruby_reversed")] == [chain(trace)]


def test_overflow_runs_past_skipped_levels():
    assert [chain(trace) for trace in captured("ruby_overflow")] == [
        [("SystemStackError", ["deep"] * 12 + ["<main>"])]
    ]


def test_logger():
    assert captured("ruby_logger")[0].exceptions[0].type == "ArgumentError"


def test_rake_with_a_cause():
    text = """\
rake aborted!
NoMethodError: undefined method `x' for nil:NilClass
/a/lib/t.rake:3:in `block (2 levels) in <top (required)>'
/a/bin/rake:4:in `<class:Foo>'

Caused by:
KeyError: key not found
/a/lib/t.rake:1:in `fetch'
Tasks: TOP => x
"""
    assert chains(text, "ruby") == [
        [("NoMethodError", ["block (2 levels) in <top (required)>", "<class:Foo>"]), ("KeyError", ["fetch"])]
    ]


def test_rspec():
    text = """\
  1) Cart adds
     Failure/Error: x.y

     NoMethodError:
       undefined method `y' for nil
     # ./app/cart.rb:3:in `add'
     # ./spec/cart_spec.rb:5:in `block (2 levels) in <main>'
"""
    assert chains(text, "ruby") == [[("NoMethodError", ["add", "block (2 levels) in <main>"])]]


def test_highlighted_source_and_windows_paths():
    text = """\
C:/My App/a.rb:2:in `f': undefined method `x' for nil:NilClass (NoMethodError)

  nil.x
     ^^
Did you mean?  y
\tfrom C:/My App/a.rb:4:in `<main>'
\tfrom (irb):1
\tfrom -e:1:in `[]='
"""
    assert chains(text, "ruby") == [[("NoMethodError", ["f", "<main>", "[]="])]]
