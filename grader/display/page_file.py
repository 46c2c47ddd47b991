"""Saves a page. It may replace an earlier page of ours, and never anyone's own work."""

import hashlib
import re
from pathlib import Path

from grader.errors import Refusal

# Pages from release 0.1 have no checksum, and are known by the frame around their content.
_FIRST_RELEASE = re.compile(
    rb'<!doctype html>\s+<html lang="en">\s+<head>\s+<meta charset="utf-8">\s+<meta name="viewport"[^>]*>\s+'
    rb'<link rel="icon" href="data:,">\s+<title>[^<]*</title>\s+</head>\s+'
    rb'<body style="max-width: 60rem;[^>]*>\s+<div class="glitchlab">\s.*</div>\s*</body>\s+</html>\s*',
    re.DOTALL,
)


def _checksum_line(page: bytes) -> bytes:
    return f"\n<!-- Written by Glitchlab. SHA-256: {hashlib.sha256(page).hexdigest()} -->\n".encode()


def _is_ours(content: bytes) -> bool:
    """Whether this is a page as we wrote it. One that was edited since is the user's."""
    page = content[: -len(_checksum_line(b""))]
    return content == page + _checksum_line(page) or _FIRST_RELEASE.fullmatch(content) is not None


def check_replaceable(path: Path) -> None:
    """Refuse a path where saving a page would lose something."""
    if not path.exists():
        return
    if not path.is_file() or (path.stat().st_size and not _is_ours(path.read_bytes())):
        raise Refusal(
            f"{path} already exists, and is not a page as Glitchlab wrote it. "
            "Choose another name, or move it away."
        )


def save_page(html: str, path: Path) -> None:
    check_replaceable(path)
    page = html.encode("utf-8", errors="replace")
    path.write_bytes(page + _checksum_line(page))
