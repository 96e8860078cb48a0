"""A source file's module: the part of its path that is the same on every machine."""

import re

from samecrash.normalize.lists import listed

# Up to the last of these, a path says where a library or the runtime was installed.
_INSTALLED = {
    "python": re.compile(
        r".*/(?:(?:site|dist)-packages/(?:[^/]+\.egg/)?|[^/]+\.egg/|(?:lib|lib64)/(?:python|pypy)[\d.]+t?/"
        r"|(?i:(?:python[\d.-]*|[a-z]*conda\d?|envs/[^/]+)/(?:[\d.]+/x\d\d/)?lib/))"
    ),
    "javascript": re.compile(r".*/(?:node_modules/(?:\.vite/deps/)?|bower_components/)"),
    "ruby": re.compile(
        r".*/(?:gems/[^/]+-[\da-f][^/]*/(?:lib/)?|(?:site_|vendor_)?ruby/\d[\d.]*/|[\w-]+ \(\d[\w.]*\) lib/)"
    ),
}
_DEPENDENCY = re.compile(
    r"/(?:vendor|third_party|pkg/mod|\.cargo|rustc|\.nuget|sysdeps)/|^/usr/(?:include|lib\w*)/|@v\d"
)
_URL = re.compile(r"^(?:webpack-internal:/+(?:\([^/]*\))?|[a-z][a-z-]+://[^/]*)|[?#].*")
_EXTENSION = re.compile(r"(?:\.(?:min|chunk|bundle))*\.(?:py[cwx]?|[cm]?[jt]sx?|rb)$")
_BUNDLE_HASH = re.compile(
    r"(?:^|[.~-])(?=[a-f]*\d|[a-f]{8})[\da-f]{6,}(?=\.|$)"
    r"|[.-](?=[a-f]*\d)(?=\d*[a-f])[\da-f]{4,5}$"
    r"|[.-](?=[\w-]{8}$)(?=.*\d|.+[A-Z].*[A-Z]).*"
    r"|[.@-]v?\d+(?:\.\d+){1,3}$"
)
_PSEUDO_FILE = re.compile(r"<(?:frozen )?([^<>/]*)>$")
_NOTEBOOK_CELL = re.compile(r"<ipython-input-|/ipykernel_\d+/|^/?(?:Cell |Input )?In ?\[")
_RELEASE = re.compile(r"\d{3}|\d\.\d|(?:^|[-_.])\d+$|^(?=[a-f]*\d)[\da-f]{7,}$|^tmp\w{6,}$|^[A-Za-z]:$")
_HOME = re.compile(r"(?:/[A-Za-z]:)?/(?:home|Users)/[^/]+")
_SECOND_WORKSPACE = re.compile(r"@\d\d?(?=/|$)")  # Jenkins runs a concurrent build in job@2.
_MONOREPO = re.compile(
    r"(/(?:packages|apps|services|libs|plugins|engines)/[^/]+)/(?:src|dist|lib|build|app)/"
)


def slashed(file: str) -> str:
    return file.replace("\\\\", "/").replace("\\", "/")


def folder_of(file: str) -> str:
    return slashed(file).rpartition("/")[0]


def is_dependency(file: str, language: str) -> bool:
    """Whether a package manager put the file where it is."""
    path = slashed(file)
    if installed := _INSTALLED.get(language):
        return bool(installed.match("/" + path))
    return bool(_DEPENDENCY.search(path))


def below_install(file: str, language: str) -> str:
    """The path of a library's file within its package; any other path in full."""
    path = "/" + _URL.sub("", slashed(file)).lstrip("/")
    installed = _INSTALLED[language].match(path)
    return path[installed.end() :] if installed else path


def module_of(file: str, language: str, script_folder: str) -> str:
    """Folders and file name joined by `/`. `script_folder` is known to be no package."""
    if _NOTEBOOK_CELL.search(slashed(file)):
        return "<cell>"
    if pseudo := _PSEUDO_FILE.search(file):
        return pseudo[1] if "<frozen " in file else pseudo[0]
    if file.startswith("blob:"):
        return "<blob>"
    if file.startswith(("node:", "internal/")):
        return "node:" + _EXTENSION.sub("", file.removeprefix("node:"))
    folder, _, stem = _EXTENSION.sub("", below_install(file, language)).rpartition("/")
    if language == "javascript":
        is_page = file.startswith("http") and stem.isdecimal() and not _EXTENSION.search(_URL.sub("", file))
        stem = "<n>" if is_page else _BUNDLE_HASH.sub("", stem) or "<bundle>"
    if is_dependency(file, language):
        parts = [*folder.split("/"), stem] if folder else [stem]
    elif script_folder and folder_of(file) == script_folder:
        parts = [stem]
    else:
        parts = _own_parts(folder, stem)
    return "/".join(parts).removesuffix("/__init__")


def short_path(file: str) -> str:
    folder, _, name = ("/" + slashed(file).lstrip("/")).rpartition("/")
    return "/".join(_own_parts(folder, name))


def _own_parts(folder: str, stem: str) -> list[str]:
    """The file and its folder, and further folders while their names are as common as `api` or `views`.

    Nothing marks where an application's own tree begins, so the name stays as short as is safe.
    """
    is_root, is_common, holds_checkouts = (
        listed("folders", section).fullmatch for section in ("root", "common", "checkouts")
    )
    folder = _MONOREPO.sub(r"\1/", _SECOND_WORKSPACE.sub("", folder) + "/")[:-1]
    parts = [stem]
    while folder:
        parent, _, name = folder.rpartition("/")
        if is_root(name) or _RELEASE.search(name) or _HOME.fullmatch(folder):
            break
        is_checkout = _HOME.fullmatch(parent) or holds_checkouts(_HOME.sub("~", parent, count=1))
        if is_checkout and not all(map(is_common, parts)):
            break
        parts.insert(0, name)
        if not is_common(name):
            break
        folder = parent
    return parts
