"""Downloads one file from the first of its addresses that gives the right bytes."""

import contextlib
import threading
import time
from pathlib import Path

import pooch
import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

ANSWER_WITHIN = 4.0
"""Seconds that a file's addresses get to show that they can be reached."""

RETRIES = 4
LONGEST_WAIT = 20
"""Seconds between tries, whatever a host asks for. Beyond it, the next address is the better hope."""


class DownloadFailed(Exception):
    """The message is the end of a sentence that says why."""


class _PatientRetry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), LONGEST_WAIT)


def download(urls: list[str], sha256: str, target: Path) -> None:
    """Nothing is left at `target` unless it has that checksum."""
    pooch.get_logger().setLevel("WARNING")
    causes = []
    for url in _reachable(urls):
        try:
            pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent, downloader=_save)
            return
        except requests.exceptions.SSLError:
            causes.append(
                "its host's certificate is not trusted (if this network has a certificate of its own, set "
                "REQUESTS_CA_BUNDLE to that file)"
            )
        except requests.HTTPError as error:
            causes.append(f"its host answered {str(error).partition(' for url')[0]}")
        except requests.RequestException as error:
            causes.append(f"the download failed ({type(error).__name__})")
        except ValueError:
            causes.append(
                "what came had the wrong checksum, and was discarded (does this network want a login?)"
            )
    raise DownloadFailed("; then ".join(dict.fromkeys(causes)) or "its address did not answer")


def _save(url: str, output: str, _registry: object) -> None:
    """A class behind one address is soon throttled, so ask a busy host again, at a random moment."""
    retry = _PatientRetry(
        RETRIES,
        connect=0,
        other=0,
        status_forcelist=[429, 500, 502, 503, 504],
        raise_on_status=False,
        backoff_factor=0.5,
        backoff_jitter=0.5,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        response = session.get(url, stream=True, timeout=15)
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with Path(output).open("wb") as file, tqdm.wrapattr(file, "write", size, leave=False) as counted:
            for chunk in response.iter_content(1 << 16):
                counted.write(chunk)


def _reachable(urls: list[str]) -> list[str]:
    """The addresses that answer in time. Threads, because no timeout covers a name look-up that hangs."""
    answered = set()

    def ask(url: str) -> None:
        with contextlib.suppress(OSError):
            with contextlib.suppress(
                requests.exceptions.SSLError
            ):  # an answer too, which `download` explains
                requests.head(url, timeout=ANSWER_WITHIN)
            answered.add(url)

    threads = [threading.Thread(target=ask, args=[url], daemon=True) for url in urls]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + ANSWER_WITHIN
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return [url for url in urls if url in answered]
