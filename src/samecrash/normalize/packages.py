"""The package of a normalised frame, which DURFEX compares in place of the frame."""

import re

_RUST_MODULE = re.compile(r"(?:::[A-Z{].*|::[^:]*)$")


def package_of(frame_name: str, language: str) -> str:
    """The folder, namespace or package, or failing that the nearest thing to one."""
    match language:
        case "javascript" | "ruby":
            module = frame_name.rpartition(":")[0] or frame_name
            return module.rpartition("/")[0] or module
        case "go":
            folder, slash, last = frame_name.rpartition("/")
            return folder + slash + last.partition(".")[0]
        case "php":
            owner = frame_name.partition("::")[0]
            return owner.rpartition("\\")[0] or owner
        case "rust":
            return _RUST_MODULE.sub("", frame_name.replace("::{closure}", ""))
        case "native" if "::" in frame_name:
            return frame_name.rsplit("::", 2)[0]
        case "native":
            # C libraries spell their modules as prefixes: gtk_widget_show, g_free.
            words = frame_name.strip("_").split("_")
            return "_".join(words[: 2 if len(words) > 2 else 1]) or frame_name
        case _:
            return frame_name.rsplit(".", 2)[0] or frame_name
