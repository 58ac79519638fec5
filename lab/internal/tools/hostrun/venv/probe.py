"""Describes the interpreter that runs it, as JSON. It runs on the user's machine, and again on a node."""
import glob
import importlib
import json
import os
import sys
from typing import Dict, List
from urllib.parse import unquote, urlparse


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


# A line of its own, since a .pth file may have printed something.
print("\n" + json.dumps({
    "Version": sys.version,
    "Prefix": os.path.realpath(sys.prefix),
    "Base": os.path.realpath(sys.base_prefix),
    "Program": os.path.realpath(sys.executable),
    "Broken": broken_modules(),
    "Mapped": mapped_files(),
    "Paths": [os.path.abspath(entry) for entry in sys.path + editable_projects() if os.path.exists(entry)],
}))
