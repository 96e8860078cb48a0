"""C++ and Rust symbols without their types, which nest too deeply for a regular expression."""

import re

_OPERATOR = re.compile(r"\boperator\b\s*(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[-+*/%^&|~!=<>,]+|[\w ]+(?:\[\])?)")
_LAMBDA = re.compile(r"\{lambda[^{}]*\}|<lambda(?:_\w+|\([^<>]*\))>|\$_\d+|'lambda\d*'")
_ANONYMOUS_NAMESPACE = re.compile(r"(?:\(anonymous namespace\)|`anonymous namespace'|\{anonymous\})::")
_MSVC_LABEL = re.compile(r"`[\w ]+'")
_BRACKET = re.compile(r"(->|[<>()\[\]])")
_QUALIFIER = re.compile(r" (?:const|volatile|noexcept)\b| &&?(?= |$)")
_RUST_IMPL = re.compile(r"<&?(?:mut |dyn )?([\w:]*)")


def cpp_name(symbol: str) -> str:
    """`void ns::Cache<int>::find(Key const&) const` is `ns::Cache::find`."""
    if symbol.startswith(("-[", "+[", "<signal ")):
        return symbol
    symbol = _LAMBDA.sub("{lambda}", _ANONYMOUS_NAMESPACE.sub("", symbol))
    symbol = _MSVC_LABEL.sub(lambda label: label[0].replace(" ", "_"), symbol)
    operators = _OPERATOR.findall(symbol)
    words = _QUALIFIER.sub("", _outside_brackets(_OPERATOR.sub("operator", symbol))).split()
    name = words[-1].lstrip("*&") if words else ""
    return (
        name.removesuffix("operator") + operators[-1].strip()
        if operators and name.endswith("operator")
        else name
    )


def rust_name(symbol: str) -> str:
    """`<a::Grid<u8> as a::Paint>::paint` is `a::Grid::Paint::paint`."""
    if implementor := _RUST_IMPL.match(symbol):
        owner = implementor[1]
        trait = _outside_brackets(symbol[1:].rpartition(">::")[0]).partition(" as ")[2]
        if trait:
            owner = f"{owner}::{trait.rpartition('::')[2]}" if "::" in owner else trait
        symbol = owner + _outside_brackets(symbol)
    return re.sub(r"(?:::)+", "::", _outside_brackets(symbol)).strip(":")


def _outside_brackets(symbol: str) -> str:
    outside, depth = [], 0
    for piece in _BRACKET.split(symbol):
        if piece in ("<", "(", "["):
            depth += 1
        elif piece in (">", ")", "]"):
            depth = max(depth - 1, 0)
        elif not depth:
            outside.append(piece)
    return "".join(outside)
