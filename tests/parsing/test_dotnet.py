from parsing.samples import captured, chains

from samecrash import Frame, parse


def test_members_of_an_aggregate():
    [trace] = captured("dotnet_aggregate")
    assert trace.exceptions[1].message == "Till is jammed."
    assert trace.exceptions[1].frames[0] == Frame("Acme.Shop.Sell", None, "/srv/app/Shop.cs", 4)
    assert [len(member.exceptions) for member in trace.exceptions[0].members] == [2, 1]


def test_line_number_is_not_taken_from_the_next_line():
    [trace] = parse("System.Exception: x\n  at A.B () [0x8] in /a.cs:5 \n\n2024-03-01 09:00:00 INFO x")
    assert trace.exceptions[0].frames[0].line == 5


def test_nested_inner_exceptions():
    text = """\
Unhandled exception. System.AggregateException: One or more errors occurred. (a) (b)
 ---> System.IO.IOException: a
 ---> System.Net.Sockets.SocketException (111): Connection refused
   at System.Net.Sockets.Socket.Connect(EndPoint e)
   --- End of inner exception stack trace ---
   at Program.<>c.<<Main>$>b__0_0() in /src/Program.cs:line 3
--- End of stack trace from previous location ---
   at System.Threading.Tasks.Task.ExecuteWithThreadLocal(Task& currentTaskSlot, Thread threadPoolThread)
   --- End of inner exception stack trace ---
   at System.Threading.Tasks.Task.WaitAll(Task[] tasks)
   at Program.<Main>$(String[] args) in /src/Program.cs:line 5
 ---> (Inner Exception #1) System.ArgumentException: b
   at Program.B() in /src/Program.cs:line 9<---
"""
    assert chains(text, "dotnet") == [
        [
            ("System.AggregateException", ["System.Threading.Tasks.Task.WaitAll", "Program.<Main>$"]),
            (
                "System.IO.IOException",
                ["Program.<>c.<<Main>$>b__0_0", "System.Threading.Tasks.Task.ExecuteWithThreadLocal"],
            ),
            ("System.Net.Sockets.SocketException", ["System.Net.Sockets.Socket.Connect"]),
        ]
    ]


def test_translations():
    text = """\
System.NullReferenceException: La référence d'objet n'est pas définie.
   à Acme.A.B() dans C:\\src\\A.cs:ligne 12
   à Acme.A.C(String s)
System.IO.IOException: ファイル
   場所 Acme.A.B() 場所 C:\\src\\A.cs:行 12
   場所 Acme.A.C()
System.Exception: x ---> System.FormatException: y
   en Acme.A.B() en C:\\src\\A.cs:línea 12
   --- Fin del seguimiento de la pila de la excepción interna ---
   en Acme.A.C()
System.Exception: x ---> System.FormatException: y
   w Acme.A.B() w C:\\src\\A.cs:wiersz 12
   --- Koniec śladu stosu wyjątków wewnętrznych ---
   w Acme.A.C()
System.Exception: k
   위치: Acme.A.B() 파일 C:\\src\\A.cs:줄 12
"""
    assert chains(text, "dotnet") == [
        [("System.NullReferenceException", ["Acme.A.B", "Acme.A.C"])],
        [("System.IO.IOException", ["Acme.A.B", "Acme.A.C"])],
        [("System.Exception", ["Acme.A.C"]), ("System.FormatException", ["Acme.A.B"])],
        [("System.Exception", ["Acme.A.C"]), ("System.FormatException", ["Acme.A.B"])],
        [("System.Exception", ["Acme.A.B"])],
    ]


def test_windows_event_log():
    text = """\
Application: a.exe
Exception Info: System.InvalidOperationException
   at Acme.A.B(System.String, Int32 ByRef)
   at Acme.A+<>c.<C>b__1()
   at Acme.A`1[[System.__Canon, mscorlib, Version=4.0.0.0, Culture=neutral]].D()
"""
    assert chains(text, "dotnet") == [
        [
            (
                "System.InvalidOperationException",
                [
                    "Acme.A.B",
                    "Acme.A+<>c.<C>b__1",
                    "Acme.A`1[[System.__Canon, mscorlib, Version=4.0.0.0, Culture=neutral]].D",
                ],
            )
        ]
    ]


def test_error_page():
    text = """\
[SqlException (0x80131904): Login failed]
   System.Data.SqlClient.SqlConnection.Open() +96
   Acme.Db.Connect(String s) in C:\\src\\Db.cs:22
"""
    assert chains(text, "dotnet") == [
        [("SqlException", ["System.Data.SqlClient.SqlConnection.Open", "Acme.Db.Connect"])]
    ]


def test_unity():
    text = """\
NullReferenceException: Object reference not set to an instance of an object
Player.Update () (at Assets/Scripts/Player.cs:12)
UnityEngine.Events.UnityEvent.Invoke () (at <abc>:0)
"""
    assert chains(text, "dotnet") == [
        [("NullReferenceException", ["Player.Update", "UnityEngine.Events.UnityEvent.Invoke"])]
    ]
