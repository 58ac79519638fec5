"""Packs the package and a binary into a wheel: build_wheel.py BINARY PLATFORM VERSION FOLDER.

A wheel is a zip file with three lists in it, so this needs no build tool.
"""

import base64
import hashlib
import re
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The binaries are static, so any C library will do. Go's own need macOS 12.
TAGS = {
    "linux-amd64": ["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"],
    "linux-arm64": ["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"],
    "darwin-amd64": ["macosx_12_0_x86_64"],
    "darwin-arm64": ["macosx_12_0_arm64"],
}

METADATA = """Metadata-Version: 2.1
Name: slurmlab
Version: {version}
Summary: Real, disposable Slurm clusters in containers, with a pytest plugin
License: MIT
Classifier: Framework :: Pytest
Requires-Python: >=3.9
Provides-Extra: pytest
Requires-Dist: pytest>=7; extra == "pytest"
"""


def python_version(described: str) -> str:
    """v1.2.0-rc1-4-gabc gives 1.2.0rc1+4.gabc, and a commit with no tag gives 0+COMMIT."""
    release, rest = "0", described
    if tagged := re.match(r"v?(\d+(?:\.\d+)+)(?:[-.]?(a|b|rc)\.?(\d+))?", described):
        release, rest = "".join(tagged.groups("")), described[tagged.end():]
    local = ".".join(str(int(part)) if part.isdigit() else part for part in re.findall(r"[a-z0-9]+", rest.lower()))
    return f"{release}+{local}" if local else release


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build(binary: Path, platform: str, described: str, folder: Path) -> Path:
    version = python_version(described)
    info, command = f"slurmlab-{version}.dist-info", f"slurmlab-{version}.data/scripts/slurmlab"
    tags = "".join(f"Tag: py3-none-{tag}\n" for tag in TAGS[platform])
    sources = [*sorted(HERE.glob("slurmlab/*.py")), HERE / "slurmlab/py.typed"]
    files = {f"slurmlab/{source.name}": source.read_bytes() for source in sources}
    files[command] = binary.read_bytes()
    files[f"{info}/LICENSE"] = (HERE.parents[1] / "LICENSE").read_bytes()
    files[f"{info}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: slurmlab\nRoot-Is-Purelib: false\n{tags}".encode()
    files[f"{info}/entry_points.txt"] = b"[pytest11]\nslurmlab = slurmlab.plugin\n"
    files[f"{info}/RECORD"] = ("".join(record_line(*each) for each in files.items()) + f"{info}/RECORD,,\n").encode()

    wheel = folder / f"slurmlab-{version}-py3-none-{'.'.join(TAGS[platform])}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == command else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


if __name__ == "__main__":
    print(build(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4])))
