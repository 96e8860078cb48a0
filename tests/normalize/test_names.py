import pytest

from samecrash.config import Settings
from samecrash.model import Frame, Thrown, Trace
from samecrash.normalize import frame_names, package_of

# As printed, then its name; None where the frame is dropped.
FUNCTIONS = {
    "java": [
        ("at java.base/java.util.ArrayList.get(ArrayList.java:1)", "java.util.ArrayList.get"),
        ("app//a.Cart.<init>", "a.Cart.<init>"),
        ("a.Cart$3.run", "a.Cart$3.run"),
        ("a.Cart.lambda$total$12", "a.Cart.lambda$total"),
        ("a.Cart.lambda$total$5f3a9b1c$1", "a.Cart.lambda$total"),
        ("a.Cart.lambda$onCreate$0$a-Cart", "a.Cart.lambda$onCreate"),
        ("a.Cart.total$lambda-3", "a.Cart.total$lambda"),
        ("a.Cart$$Lambda$311/0x0000000800c4a440.accept", "a.Cart$$Lambda.accept"),
        ("a.Cart$$Lambda/0x00007f21d45b9c18.accept", "a.Cart$$Lambda.accept"),
        ("a.Cart$$Lambda$7/1831932724.accept", "a.Cart$$Lambda.accept"),
        ("a.Cart$$ExternalSyntheticLambda3.run", "a.Cart$$Lambda.run"),
        ("a.-$$Lambda$Cart$Xk2_9aQ-b.run", "a.Cart$$Lambda.run"),
        ("a.Rules$.$anonfun$score$1$adapted", "a.Rules$.$anonfun$score"),
        ("a.Build$_run_closure3.doCall", "a.Build$_run_closure.doCall"),
        ("a.core$fn__5528$exec_fn__1229__auto____5529.invoke", "a.core$fn$exec_fn__auto__.invoke"),
        ("jdk.proxy2.$Proxy41.start", "$Proxy.start"),
        ("a.Tax$$EnhancerBySpringCGLIB$$7ab3f215.quote", "a.Tax$$Proxy.quote"),
        ("a.Tax$$SpringCGLIB$$0.quote", "a.Tax$$Proxy.quote"),
        ("a.Tax$$EnhancerByCGLIB$$1f.CGLIB$quote$3", "a.Tax$$Proxy.quote"),
        ("a.User$HibernateProxy$Zx81aQ0p.getName", "a.User$$Proxy.getName"),
        ("a.User_$$_jvst1a2_3.getName", "a.User$$Proxy.getName"),
        ("a.User$ByteBuddy$k3JdP.getName$accessor$a9Bc", "a.User$$Proxy.getName"),
        ("a.Tax.quote_aroundBody2", "a.Tax.quote_aroundBody"),
        ("a.Cart.access$300", None),
        ("sun.reflect.GeneratedMethodAccessor88.invoke", None),
        ("java.lang.invoke.LambdaForm$DMH/0x0000000800c01000.invokeVirtual", None),
    ],
    "dotnet": [
        ("A.Up.<SendAsync>d__12.MoveNext", "A.Up.SendAsync"),
        ("A.Up+<SendAsync>d__3`1[T].MoveNext ()", "A.Up.SendAsync"),
        ("A.Up.<>c__DisplayClass7_0.<Plan>b__0", "A.Up.Plan{lambda}"),
        ("A.Up.<>c.<<Plan>b__4_1>d.MoveNext", "A.Up.Plan{lambda}"),
        ("A.Seats.<Pick>g__Nearest|4_0", "A.Seats.Pick{Nearest}"),
        ("A.Ticket..ctor", "A.Ticket.ctor"),
        ("Program.<Main>$", "Program.<Main>$"),
        ("System.Collections.Generic.List`1.get_Item", "System.Collections.Generic.List.get_Item"),
        ("System.Runtime.CompilerServices.TaskAwaiter`1.GetResult", None),
        ("lambda_method17", None),
    ],
    "go": [
        ("example.com/a/queue.(*Ring[...]).At", "example.com/a/queue.Ring.At"),
        ("example.com/a/vendor/github.com/b/c.Do", "github.com/b/c.Do"),
        ("main.main.func2.1", "main.main.{closure}"),
        ("runtime.goPanicIndex", None),
    ],
    "rust": [
        ("tiles::main::h0123456789abcdef", "tiles::main"),
        ("tiles[3c1f9a7be2d04455]::main::{closure#1}", "tiles::main::{closure}"),
        ("tiles::main::{{closure}}", "tiles::main::{closure}"),
        ("<tiles::Grid<u8> as tiles::Paint>::paint", "tiles::Grid::Paint::paint"),
        ("<tiles::Grid<u8>>::cell", "tiles::Grid::cell"),
        ("<F as shelf::Run<(A, B)>>::run", "shelf::Run::run"),
        ("core::panicking::assert_failed::<u32, u32>", None),
        ("<unknown>", None),
    ],
    "native": [
        ("js::RunScript(JSContext*, js::RunState&)", "js::RunScript"),
        ("void ns::Cache<int, std::pair<a, b> >::find(Key const&) const", "ns::Cache::find"),
        ("Impl<void ( ipc::Channel::*)(void),0,1>::Run()", "Impl::Run"),
        ("scene::(anonymous namespace)::prepare", "scene::prepare"),
        ("Sorter::operator()(int)", "Sorter::operator()"),
        ("Key::operator<(Key const&)", "Key::operator<"),
        ("Node::operator new(unsigned int)", "Node::operator new"),
        ("View::`scalar deleting destructor'(unsigned int)", "View::`scalar_deleting_destructor'"),
        ("draw()::{lambda(int)#2}::operator()", "draw::{lambda}::operator()"),
        ("-[App sendEvent:]", "-[App sendEvent:]"),
        ("mix.isra.0.cold", "mix"),
        ("IA__g_free", "g_free"),
        ("memcpy@@GLIBC_2.14", "memcpy"),
        ("*__GI_raise", None),
        ("xul.dll@0x1c3e1", None),
        ("??", None),
        (None, None),
    ],
    "php": [
        ("A\\Score->weight", "A\\Score::weight"),
        ("A\\Score->A\\{closure}", "A\\Score::{closure}"),
        ("A\\Score->{closure:A\\Score::total():12}", "A\\Score::{closure}"),
        ("ContainerAb3xK9z\\Kernel->load", "Kernel::load"),
        ("{main}", None),
    ],
}

# Language, function, file, then its name and whether it is the application's.
FILES = [
    ("python", "get", "/srv/app/shop/cart.py", "shop.cart.get", True),
    ("python", "get", "C:\\Users\\ann\\work\\store\\shop\\cart.py", "shop.cart.get", True),
    ("python", "get", "/srv/store/releases/20240301/cart.py", "cart.get", True),
    ("python", "get", "/home/ann/store/cart.py", "cart.get", True),
    ("python", "get", "/srv/forum/views.py", "forum.views.get", True),
    ("python", "get", "/code/orders/api/v1/views.py", "orders.api.v1.views.get", True),
    ("python", "get", "/app/shop/__init__.py", "shop.get", True),
    ("python", "get", "/v/lib/python3.9/site-packages/django/db/query.py", "django.db.query.get", False),
    ("python", "get", "C:\\v\\Lib\\site-packages\\django\\db\\query.py", "django.db.query.get", False),
    ("python", "loads", "/usr/lib/python3.12/json/__init__.py", "json.loads", False),
    ("python", "loads", "C:\\Python311\\Lib\\json\\__init__.py", "json.loads", False),
    ("python", "rate", "/tmp/ipykernel_812/3301.py", "<cell>.rate", True),
    ("python", "<listcomp>", "/app/shop/cart.py", None, False),
    ("python", "_run_code", "<frozen runpy>", None, False),
    ("javascript", "Store.notify", "http://a.example/js/main.4be19c02.js?v=3", "main:Store.notify", True),
    ("javascript", "draw", "https://a.example/assets/index-BxK3a9_Z.js", "index:draw", True),
    ("javascript", "draw", "/app/src/user-Settings.js", "user-Settings:draw", True),
    ("javascript", "draw", "webpack-internal:///./src/cart/view.tsx", "cart/view:draw", True),
    ("javascript", "Object.add [as put]", "file:///srv/app/cart/index.mjs", "cart/index:add", True),
    ("javascript", "add", "/r/packages/cart/src/index.ts", "cart/index:add", True),
    ("javascript", "new Line", "/app/cart.js", "cart:Line", True),
    ("javascript", "Object.<anonymous>", "/app/cart.js", "cart:<anonymous>", True),
    ("javascript", "Object.?", "/app/cart.js", "cart:<anonymous>", True),
    ("javascript", "load/<", "/app/cart.js", "cart:<anonymous>", True),
    ("javascript", None, "/app/cart.js", "cart:<anonymous>", True),
    ("javascript", "next", "/a/node_modules/.pnpm/e@4/node_modules/express/r.js", "express/r:next", False),
    ("javascript", "EventEmitter.emit", "node:events", "node:events:EventEmitter.emit", False),
    ("javascript", "JSON.parse", "<anonymous>", "JSON.parse", False),
    ("javascript", "Array.map", "<anonymous>", None, False),
    ("javascript", "Module._compile", "node:internal/modules/cjs/loader", None, False),
    ("javascript", None, None, None, False),
    ("ruby", "block (2 levels) in A::Loan#due", "/srv/2024/lib/loan.rb", "loan:block in due", True),
    ("ruby", "call", "/usr/local/bundle/gems/rack-3.0.8/lib/rack/head.rb", "rack/head:call", False),
    ("java", "org.hibernate.Session.flush", None, "org.hibernate.Session.flush", False),
    ("java", "org.apache.hadoop.ipc.Client.call", None, "org.apache.hadoop.ipc.Client.call", True),
    ("javascript", "draw", "https://a.example/app-4be1.js", "app:draw", True),
    ("php", "{main}", "/var/www/shop/public/cart.php", "cart.php:{main}", True),
    ("ruby", "call", "rack (3.0.8) lib/rack/head.rb", "rack/head:call", False),
    ("rust", None, "src/cart/mod.rs", "cart/mod.rs:<anonymous>", True),
    ("go", "net/http.(*conn).serve", "/usr/local/go/src/net/http/server.go", "net/http.conn.serve", False),
]  # fmt: skip


def named(language, *frames, **settings):
    return frame_names(Trace(language, (Thrown(frames=frames),)), Settings(**settings))[0]


@pytest.mark.parametrize(
    ("language", "printed", "name"),
    [(language, *row) for language, rows in FUNCTIONS.items() for row in rows],
)
def test_function(language, printed, name):
    assert named(language, Frame(printed))[0].name == name


@pytest.mark.parametrize(("language", "function", "file", "name", "in_app"), FILES)
def test_file(language, function, file, name, in_app):
    assert named(language, Frame(function, file=file)) == [(name, in_app)]


def test_a_scripts_folder_is_no_package():
    frames = Frame("total", file="/x/y/store/cart.py"), Frame("<module>", file="/x/y/store/run.py")
    assert [each.name for each in named("python", *frames)] == ["cart.total", "run.<module>"]


def test_an_installed_application_is_told_from_its_framework():
    app, unknown, django = (
        Frame("get", file=f"/v/lib/python3.12/site-packages/{name}/a.py")
        for name in ("shop", "kit", "django")
    )
    assert [each.in_app for each in named("python", app, django)] == [True, False]
    assert [each.in_app for each in named("python", Frame("get", file="/app/a.py"), unknown)] == [True, False]
    assert [each.in_app for each in named("python", app, unknown, in_app=("shop.",))] == [True, False]


@pytest.mark.parametrize("prefix", ["shop.log", "shop/log/", "/srv/app/shop/log", "log.sink.write"])
def test_a_prefix_may_be_a_name_or_a_path(prefix):
    frames = Frame("write", file="/srv/app/shop/log/sink.py"), Frame("pay", file="/srv/app/shop/cart.py")
    assert [each.name for each in named("python", *frames, ignore_frames=(prefix,))] == [
        None,
        "shop.cart.pay",
    ]


@pytest.mark.parametrize(
    ("language", "name", "package"),
    [
        ("java", "org.eclipse.swt.Display.run", "org.eclipse.swt"),
        ("dotnet", "Acme.Sync.Uploader.Plan{lambda}", "Acme.Sync"),
        ("python", "django.db.query.get", "django.db"),
        ("python", "cart.get", "cart"),
        ("javascript", "express/lib/router:Layer.handle", "express/lib"),
        ("javascript", "main:Store.notify", "main"),
        ("ruby", "rack/head:call", "rack"),
        ("go", "example.com/a/queue.Ring.At", "example.com/a/queue"),
        ("rust", "tiles::grid::Grid::Paint::paint", "tiles::grid"),
        ("rust", "tiles::grid::verify::{closure}", "tiles::grid"),
        ("php", "Acme\\Shop\\Money::split", "Acme\\Shop"),
        ("native", "mozilla::dom::Child::Run", "mozilla::dom"),
        ("native", "gtk_widget_show", "gtk_widget"),
        ("native", "main", "main"),
    ],
)
def test_package(language, name, package):
    assert package_of(name, language) == package
