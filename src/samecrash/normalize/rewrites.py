"""Each language's ordered rules for a function name. A rule that returns "" drops the frame."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from samecrash.normalize.symbols import cpp_name, rust_name


class Rewrite(NamedTuple):
    rule: str
    needle: str
    """Text without which the rule cannot apply. Most names then skip most rules."""
    apply: Callable[[str], str]


def _sub(rule: str, needle: str, pattern: str, replacement: str = "") -> Rewrite:
    return Rewrite(rule, needle, partial(re.compile(pattern).sub, replacement))


_JAVA = (
    _sub("signature", " ", r"^at "),
    _sub("signature", "(", r" ?\(.*"),
    _sub("lambda-number", "$$Lambda", r"-\$\$Lambda\$(\w+)\$[^.]*", r"\1$$Lambda"),
    _sub("lambda-number", "$$Lambda", r"\$\$Lambda[$/.](?:0x[\da-f]+|[\d$/.])*(?=\.)", "$$Lambda"),
    _sub("hidden-class", "/0x", r"/0x[\da-f]+"),
    _sub("loader-prefix", "/", r"^.*/"),
    _sub("lambda-number", "Synthetic", r"\$\$(?:External|Internal)Synthetic([A-Za-z]+)[^.]*", r"$$\1"),
    _sub("lambda-number", "lambda", r"(\blambda\$[^.]{0,200}?|\$lambda)[$-]\d[^.]*$", r"\1"),
    _sub("lambda-number", "$anonfun", r"(?:\$\d+)+(?=\$|\.|$)|\$adapted$"),
    _sub("lambda-number", "_closure", r"_closure\d+", "_closure"),
    _sub("lambda-number", "__", r"(?<=\w)__\d+(?=[.$]|__auto)"),
    _sub("proxy-class", "$Proxy", r"^(?:[\w.]+\.)?\$Proxy\d+", "$Proxy"),
    _sub(
        "proxy-class",
        "$$",
        r"(?:\$\$(?:FastClassBy|EnhancerBy|SpringCGLIB|Guice|OwbNormalScope)|_\$\$_(?:jvst|javassist))[^.]*",
        "$$Proxy",
    ),
    _sub("proxy-class", "$", r"\$(?:HibernateProxy|ByteBuddy|MockitoMock|auxiliary)\$[^.]*", "$$Proxy"),
    _sub("generated-method", "$", r"CGLIB\$(\w+)\$\d+$|\$(?:original|accessor)\$[\w$]+$", r"\1"),
    _sub(
        "generated-method", "$", r"\.(handler|redirect|modify|wrapOperation)\$[a-z]{3}[\da-f]{3}\$", r".\1$"
    ),
    _sub("generated-method", "$", r"(\$AjcClosure|\$eval)\d+", r"\1"),
    _sub("generated-class", "cript", r"^([Ss]cript)\d+(?=[.$])", r"\1"),
    _sub(
        "generated-class",
        "_",
        r"^(build|settings)_[a-z\d]{20,26}\b|(_Accessor|_Instantiator)_[a-z\d]{1,7}\b",
        r"\1\2",
    ),
    _sub("generated-class", "$", r"(^\$line|CodegenStage|\$\$function\$\$)\d+", r"\1"),
    _sub("generated-class", "ASM", r"(ASM(?:Des|S)erializer)_\d+", r"\1"),
    _sub("generated-method", "_around", r"_aroundBody\d+", "_aroundBody"),
)

_DOTNET = (
    _sub("signature", "", r" ?\(.*|`\d+|\[[^\[\]]*\]|(?<=\w)<[\w, ]*>"),
    _sub("signature", "", r"[+/:]|\.\.", "."),
    _sub("lambda-number", "<", r"<>c(?:__DisplayClass\w+)?\."),
    _sub("lambda-number", "<", r"<([^<>]+)>[bm]__\w+", r"\1{lambda}"),
    _sub("lambda-number", "<", r"<([^<>]+)>g__(\w+)\|\w+", r"\1{\2}"),
    _sub("state-machine", "<", r"<([^<>]+)>(?:d(?:__\w+)?|c__(?:async|Iterator)\w+)\.MoveNext", r"\1"),
    _sub("generated-method", "", r"(lambda_method|Proxy(?=_))_?\d+", r"\1"),
)

_GO = (
    _sub("signature", "", r"\[.*\]|\((?!\*)[^()]*\)$|^.*/vendor/|^vendor/|-fm$"),
    _sub("signature", "(*", r"\(\*([^()]*)\)", r"\1"),
    _sub("lambda-number", "", r"(?:\.(?:func|gowrap|deferwrap)\d+(?:\.\d+)*|-range\d+)+", ".{closure}"),
)

_JAVASCRIPT = (
    _sub("signature", "", r"^(?:async |new )+|^.*\*| \[as [^\]]*\]|\.prototype(?=\.)"),
    _sub(
        "receiver", ".", r"^(?:(?:Object|Module|Function|Proxy|module|exports|[wW]indow|HTML\w*Element)\.)+"
    ),
    _sub(
        "anonymous-function", "", r"^(?:.*[./]<(?:anonymous>)?|.*\?|global code|module code|)$", "<anonymous>"
    ),
    _sub("receiver", "/", r"^.*/"),
    _sub("bundle-hash", "__WEBPACK_", r"_MODULE_\d+__", "_MODULE__"),
)

_NATIVE = (
    _sub(
        "address",
        "",
        r"^(?:\S*@|\S*\.(?:so|dll|dylib|exe)[.\d]*\+)?0x[\da-fA-F]+$|^\?+$| ?\+ ?0x[\da-fA-F]+$",
    ),
    Rewrite("signature", "", cpp_name),
    _sub("compiler-clone", ".", r"\.(?:isra|part|constprop|cold|lto_priv|llvm|localalias)\b.*"),
    _sub("symbol-hash", "17h", r"17h[\da-f]{16}E$"),
    _sub("symbol-alias", "", r"^(?:__GI_|IA__|INT_|__interceptor_|__wrap_)|@.*|^\S+!"),
    # glibc picks one of these by the processor.
    _sub(
        "symbol-alias",
        "__",
        r"^__([a-z]+)_(?:s?sse\d|avx|evex|erms|ia32|asimd|neon|sve|generic|power\d)\w*$",
        r"\1",
    ),
)

_RUST = (
    _sub("address", "", r"^(?:<unknown>|0x[\da-f]+)$"),
    _sub("symbol-hash", "", r"::h[\da-f]{16}\b|\[[\da-f]{8,16}\]|\.llvm\.\d+"),
    _sub("lambda-number", "closure", r"\{\{closure\}\}|\{closure(?:_env)?#\d+\}|closure\$\d+", "{closure}"),
    _sub("lambda-number", "", r"\b(impl|async_fn|async_block)[$#]\d+", r"\1"),
    Rewrite("signature", "", rust_name),
)

_PHP = (
    _sub("lambda-number", "{closure", r"(?<![\w\\])[\w\\]*\{closure.*", "{closure}"),
    _sub("signature", "(", r"\(.*"),
    _sub("signature", "->", r"->", "::"),
    _sub("proxy-class", "@anonymous", r"@anonymous.*::", "@anonymous::"),
    _sub(
        "proxy-class",
        "",
        r"^Container\w{7}\\|^(?:Doctrine)?Proxies\\__CG__\\|^Mockery_\d+_|_[\da-f]{7,8}(?=::)",
    ),
)

_RUBY = (
    _sub("block-depth", " in ", r" \(\d+ levels\)|^(?:rescue|ensure) in "),
    _sub("receiver", "", r"(?<!\S)[A-Z][\w:]*[#.]"),
    _sub("generated-method", "__", r"_{2,3}\d+_\d+$"),
)

_PYTHON = (_sub("anonymous-function", "", r"^\??$", "<module>"),)

REWRITES = {
    "dotnet": _DOTNET,
    "go": _GO,
    "java": _JAVA,
    "javascript": _JAVASCRIPT,
    "native": _NATIVE,
    "php": _PHP,
    "python": _PYTHON,
    "ruby": _RUBY,
    "rust": _RUST,
}
