"""Builds gate_client's wheel and source archive (PEP 517).

A stock backend would have to be downloaded first, and hosts that run untrusted code often reach no index.
Run as a program, with the arguments of build_platform_wheel, it builds a wheel that also carries gate.
"""

from __future__ import annotations

import base64
import hashlib
import io
import re
import sys
import tarfile
import zipfile
from pathlib import Path

VERSION = "0.1.0"
STEM = f"gate_client-{VERSION}"
HERE = Path(__file__).parent

METADATA = """\
Metadata-Version: 2.1
Name: gate-client
Version: {version}
Summary: Judge model-written Python by policy and run what passes in gate's sandbox
Requires-Python: >=3.8
Classifier: Typing :: Typed
"""

CLIENT = ("gate_client/*.py", "gate_client/py.typed")

# The binary is static, so on Linux any C library will do. Go itself needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
}


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _write_wheel(wheel_directory, _read(*CLIENT))


def build_editable(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _write_wheel(wheel_directory, {"gate_client.pth": f"{HERE.resolve()}\n".encode()})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    files = _read(*CLIENT, "pyproject.toml", "build_backend.py")
    files["PKG-INFO"] = METADATA.format(version=VERSION).encode()
    name = f"{STEM}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for path, data in files.items():
            entry = tarfile.TarInfo(f"{STEM}/{path}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return name


def build_platform_wheel(wheel_directory: str, binary: str, target: str, revision: str) -> str:
    """Pack the client with a binary for `target`, such as linux/amd64, of the tag or commit `revision`."""
    release = re.fullmatch(r"v(\d+\.\d+\.\d+)", revision)
    # Each build needs a version of its own, or pip would not replace an earlier one.
    local = ".".join(
        str(int(part)) if part.isdigit() else part for part in re.findall(r"[a-z0-9]+", revision.lower())
    )
    version = release[1] if release else f"{VERSION}+{local}"
    name = Path(binary).name
    files = _read(*CLIENT)
    files["gate_client/bundled"] = name.encode()
    files[f"gate_client-{version}.data/scripts/{name}"] = Path(binary).read_bytes()
    return _write_wheel(wheel_directory, files, version, PLATFORMS[target])


def _read(*patterns: str) -> dict[str, bytes]:
    paths = sorted(path for pattern in patterns for path in HERE.glob(pattern))
    return {path.relative_to(HERE).as_posix(): path.read_bytes() for path in paths}


def _write_wheel(
    directory: str, files: dict[str, bytes], version: str = VERSION, platform: str = "any"
) -> str:
    stem = f"gate_client-{version}"
    info = f"{stem}.dist-info"
    wheel = f"Wheel-Version: 1.0\nGenerator: gate\nRoot-Is-Purelib: {str(platform == 'any').lower()}\n"
    wheel += "".join(f"Tag: py3-none-{tag}\n" for tag in platform.split("."))
    files = {
        **files,
        f"{info}/METADATA": METADATA.format(version=version).encode(),
        f"{info}/WHEEL": wheel.encode(),
    }
    record = "".join(f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    name = f"{stem}-py3-none-{platform}.whl"
    with zipfile.ZipFile(Path(directory, name), "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.create_system = 3  # Unix, whose modes these are
            entry.external_attr = (0o100755 if path.startswith(f"{stem}.data/scripts/") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return name


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


if __name__ == "__main__":
    if sys.argv[3] in PLATFORMS:
        build_platform_wheel(*sys.argv[1:])
    else:
        print(f"no wheel for {sys.argv[3]}, which has no known platform tag", file=sys.stderr)
