from parsing.samples import captured, chains

from samecrash import Frame


def test_frame_has_the_place_where_it_ran():
    [trace] = captured("php_anonymous")
    outer, cause = trace.exceptions
    assert (outer.type, outer.message) == ("RuntimeException", None)
    assert cause.message == "no price in list\nfor item 7"
    assert outer.frames == (
        Frame("Shop\\Till@anonymous->close", None, "/srv/app/shop.php", 4),
        Frame("{main}", None, "/srv/app/shop.php", 5),
    )


def test_laravel_log():
    text = """\
[10:00:00] local.ERROR: boom {"exception":"[object] (App\\\\Boom(code: 0): boom at /a/b.php:12)
[stacktrace]
#0 /a/c.php(3): App\\\\Cart->total()
#1 {main}

[previous exception] [object] (PDOException(code: 42S02): no table at /a/d.php:1)
[stacktrace]
#0 /a/d.php(1): PDO->prepare('select')
#1 {main}
"}
"""
    assert chains(text, "php") == [
        [
            ("App\\Boom", ["App\\Cart->total", "{main}"]),
            ("PDOException", ["PDO->prepare", "{main}"]),
        ]
    ]


def test_php_5_closures_of_8_4_and_xdebug():
    text = """\
PHP Fatal error:  Uncaught exception 'Foo_Bar' with message 'it broke' in /a.php:3
Stack trace:
#0 /a.php(5) : eval()'d code(1): f()
#1 /a.php(7): {closure:/a.php:6}()
#2 /a.php(7): A->{closure:A::b():6}()
#3 {main}
PHP Warning:  Undefined variable $x in /a.php on line 2
PHP Stack trace:
PHP   1. {main}() /a.php:0
PHP   2. f($a = 1) /a.php:4
"""
    assert chains(text, "php") == [
        [("Foo_Bar", ["f", "{closure:/a.php:6}", "A->{closure:A::b():6}", "{main}"])],
        [(None, ["f", "{main}"])],
    ]
