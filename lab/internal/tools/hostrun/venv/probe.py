"""Describes the interpreter that runs it, as JSON. It runs on the user's machine, and again on a node."""
import sys

# Before any other import: "-c" has put the working folder first, and a json.py there is not ours.
sys.path[:] = [entry for entry in sys.path if entry]

import glob  # noqa: E402
import importlib  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import site  # noqa: E402
from typing import Dict, List  # noqa: E402
from urllib.parse import unquote, urlparse  # noqa: E402


def broken_modules() -> Dict[str, str]:
    """Tries the modules that need libraries of the system."""
    broken = {}
    for name in ("ctypes", "sqlite3", "ssl"):
        try:
            importlib.import_module(name)
        except Exception as error:
            broken[name] = str(error)
    return broken


def mapped_files() -> List[str]:
    with open("/proc/self/maps", errors="replace") as maps:
        return sorted({line[line.index("/"):].rstrip("\n") for line in maps if "/" in line})


def editable_projects() -> List[str]:
    """Finds what "pip install -e" installed, which need not be on sys.path."""
    folders = []
    for entry in sys.path:
        for name in glob.glob(os.path.join(glob.escape(entry), "*.dist-info", "direct_url.json")):
            with open(name, encoding="utf-8") as file:
                origin = json.load(file)
            if origin.get("dir_info", {}).get("editable"):
                folders.append(unquote(urlparse(origin["url"]).path))
    return folders


def link_targets() -> List[str]:
    """Finds the packages that were installed as links: a whole one by hand, or each file into a cache, as uv can."""
    folders = set()
    for entry in sys.path:
        for name in glob.glob(os.path.join(glob.escape(entry), "*")):
            if os.path.islink(name) and os.path.isdir(name):
                # A project on sys.path may have links to anything.
                if entry.endswith("-packages") or os.path.exists(name + "/__init__.py"):
                    folders.add(os.path.realpath(name))
            elif name.endswith(".dist-info") and os.path.islink(name + "/METADATA"):
                folders.add(os.path.realpath(os.path.realpath(name + "/METADATA") + "/../../.."))
    return sorted(folders)


def conda_caches() -> List[str]:
    """Finds the caches that conda has linked to, as it does with allow_softlinks where hard links cannot be made."""
    folders = set()
    for name in glob.glob(os.path.join(glob.escape(sys.base_prefix), "conda-meta", "*.json")):
        with open(name, encoding="utf-8") as file:
            package = json.load(file)
        source = package.get("extracted_package_dir")
        # It copies the few files that hold the environment's path.
        files = (os.path.join(sys.base_prefix, each) for each in package.get("files", [])[:100])
        if source and any(os.path.islink(each) and os.readlink(each).startswith(source) for each in files):
            folders.add(os.path.dirname(source))
    return sorted(folders)


def known_as(path: str) -> str:
    """The interpreter's own folders go by their real paths: uv reaches them through a link for the minor version."""
    real = os.path.realpath(path)
    return real if real.startswith(os.path.realpath(sys.base_prefix) + "/") else os.path.abspath(path)


# A line of its own, since a .pth file may have printed something.
print("\n" + json.dumps({
    "Version": sys.version,
    "Prefix": os.path.realpath(sys.prefix),
    "Base": os.path.realpath(sys.base_prefix),
    "Program": os.path.realpath(sys.executable),
    "Broken": broken_modules(),
    "Mapped": mapped_files(),
    "Paths": [known_as(entry) for entry in sys.path + editable_projects() if os.path.exists(entry)],
    "Linked": link_targets() + conda_caches(),
    "UserBase": site.USER_BASE if site.USER_SITE in sys.path else "",
}))
