"""Builds gate_client's wheel and source archive (PEP 517).

A stock backend would have to be downloaded first, and hosts that run untrusted code often reach no index.
"""

from __future__ import annotations

import base64
import hashlib
import io
import tarfile
import zipfile
from pathlib import Path

VERSION = "0.1.0"
STEM = f"gate_client-{VERSION}"
HERE = Path(__file__).parent

METADATA = f"""\
Metadata-Version: 2.1
Name: gate-client
Version: {VERSION}
Summary: Judge model-written Python by policy and run what passes in gate's sandbox
Requires-Python: >=3.8
Classifier: Typing :: Typed
""".encode()

WHEEL = b"Wheel-Version: 1.0\nGenerator: gate\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _write_wheel(wheel_directory, _read("gate_client/*.py", "gate_client/py.typed"))


def build_editable(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _write_wheel(wheel_directory, {"gate_client.pth": f"{HERE.resolve()}\n".encode()})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    files = _read("gate_client/*.py", "gate_client/py.typed", "pyproject.toml", "build_backend.py")
    files["PKG-INFO"] = METADATA
    name = f"{STEM}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for path, data in files.items():
            entry = tarfile.TarInfo(f"{STEM}/{path}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return name


def _read(*patterns: str) -> dict[str, bytes]:
    paths = sorted(path for pattern in patterns for path in HERE.glob(pattern))
    return {path.relative_to(HERE).as_posix(): path.read_bytes() for path in paths}


def _write_wheel(directory: str, files: dict[str, bytes]) -> str:
    info = f"{STEM}.dist-info"
    files = {**files, f"{info}/METADATA": METADATA, f"{info}/WHEEL": WHEEL}
    record = "".join(f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    name = f"{STEM}-py3-none-any.whl"
    with zipfile.ZipFile(Path(directory, name), "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return name


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
