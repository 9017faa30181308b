"""The rules for which files `index` and `ingest` leave out, each with its reason."""

import re
from pathlib import PurePosixPath

from groundwell.text.languages import INSTALLED_FOLDERS, LOCK_FILES

_SECRET_FILES = frozenset(
    {".envrc", ".netrc", "_netrc", ".pgpass", ".npmrc", ".pypirc", ".htpasswd", ".dev.vars"}
    | {".git-credentials", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
)
_SECRET_PATHS = (
    *("/.aws/credentials", "/.docker/config.json", "/.kube/config", "/.streamlit/secrets.toml"),
    *("/config/master.key", ".tfstate.backup"),
)
_ENV_FILE = re.compile(r"\.env([.\-_].*)?|.*\.env")
_TEMPLATE_WORDS = frozenset({"example", "sample", "template", "dist", "defaults"})
_SUFFIXES = {
    "a secret": ".p12 .pfx .jks .keystore .ppk .kdbx .tfstate",
    "a lock file": ".lock .lockb .lockfile",
    "an image": ".png .jpg .jpeg .gif .webp .avif .bmp .ico .icns .tif .tiff .heic .svg .psd",
    "a binary file": (
        ".zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .jar .whl .exe .dll .so .dylib .o .a .class "
        ".pyc .wasm .woff .woff2 .ttf .otf .eot .mp3 .m4a .wav .flac .ogg .mp4 .mov .avi .mkv "
        ".webm .sqlite .sqlite3 .parquet .onnx .safetensors .npy .pkl"
    ),
}
_REASON_BY_SUFFIX = {suffix: why for why, group in _SUFFIXES.items() for suffix in group.split()}
_DOCUMENT_SUFFIXES = frozenset({".pdf", ".docx", ".pptx", ".xlsx"})
# Matches a private key's header followed by base64. The header alone is not enough, because code
# and manuals about keys quote it.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?!-----).){0,200}?[A-Za-z0-9+/]{60}",
    re.DOTALL,
)

HOLDS_A_KEY = "a secret: it holds a private key"


def reason_from_name(path: str) -> str | None:
    """Why a file with this name is left out, or None if the name is no reason."""
    lowered = PurePosixPath(path.lower())
    name = lowered.name
    is_env = _ENV_FILE.fullmatch(name) and _TEMPLATE_WORDS.isdisjoint(re.split(r"[.\-_]", name))
    if is_env or name in _SECRET_FILES or f"/{lowered}".endswith(_SECRET_PATHS):
        return "a secret"
    if name in LOCK_FILES:
        return "a lock file"
    if name in (".ds_store", "thumbs.db") or name.startswith(("~$", ".~lock.", "._")):
        return "a system or editor file"
    return _REASON_BY_SUFFIX.get(lowered.suffix)


def is_document(path: str) -> bool:
    """Whether the file is binary, but `ingest` can read it."""
    return PurePosixPath(path).suffix.lower() in _DOCUMENT_SUFFIXES


def installed_folder(path: str) -> str | None:
    """The folder of installed packages or bytecode that `path` lies in, if it does."""
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, start=1):
        if name in INSTALLED_FOLDERS:
            return "/".join(folders[:depth])
    return None


def holds_private_key(text: str) -> bool:
    return _PRIVATE_KEY.search(text) is not None
