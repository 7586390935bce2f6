"""Fetch one GeoNames dump from a site or a folder, and check it."""

import shutil
import zipfile
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import requests
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from placer.core.tally import Tally
from placer.errors import PlacerError, UsageError
from placer.readers.files.opening import DAMAGE, check_expansion, unreadable
from placer.readers.limits import MIB
from placer.readers.reference.geonames import is_dump_line

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0  # It doubles with each attempt.
MAX_BYTES = 4096 * MIB  # The world's dump is a tenth of this.
_TIMEOUT_SECONDS = 30
_HEAD_BYTES = 1 << 16


def fetch(source: str, target: Path, tally: Tally) -> None:
    """Copy the dump of the same name as `target` from `source`, which is a URL or a folder."""
    if "://" in source:
        label = _download(source, target, tally)
    else:
        original = Path(source).expanduser() / target.name
        if not original.is_file():
            raise PlacerError(f"there is no {original}: give --from the folder that holds it")
        shutil.copyfile(original, target)
        label = str(original)
    tally.on_progress(f"Checking {target.name}")
    _check(target, label)


def _download(site: str, target: Path, tally: Tally) -> str:
    """Download with retries, and give the address without any password."""
    try:
        parts = urlsplit(site)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise UsageError("--from is no http or https address: give a mirror's URL, or a folder")
    url = parts._replace(path=f"{parts.path.rstrip('/')}/{target.name}")
    label = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    retrying = Retrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(FIRST_WAIT_SECONDS),
        before_sleep=lambda _: tally.on_progress(f"Trying {target.name} again"),
        reraise=True,
    )
    try:
        retrying(_stream, url.geturl(), target, tally)
    except requests.RequestException as error:
        raise PlacerError(
            f"cannot download {label} ({_cause(error)}): try again later, or give --from a mirror "
            "or a folder that holds the file"
        ) from None
    return label


def _stream(url: str, target: Path, tally: Tally) -> None:
    with (
        requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as reply,
        target.open("wb") as file,
    ):
        reply.raise_for_status()
        stated = reply.headers.get("Content-Length", "")
        size = int(stated) if stated.isdecimal() else 0
        of_all = f" of {size / MIB:,.0f}" if size else ""
        for block in reply.iter_content(MIB):
            if max(size, file.tell()) > MAX_BYTES:
                raise PlacerError(
                    f"{target.name} is over the limit of {MAX_BYTES // MIB:,} MiB, as no GeoNames "
                    "dump is: give --from another mirror"
                )
            file.write(block)
            tally.on_progress(f"Downloading {target.name}: {file.tell() / MIB:,.0f}{of_all} MiB")


def _may_pass(error: BaseException) -> bool:
    """Say whether another attempt may succeed: the line broke, or the server is busy."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR
    broken = requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError
    return isinstance(error, broken) and not isinstance(error, requests.exceptions.SSLError)


def _cause(error: requests.RequestException) -> str:
    """Say what failed. The library's own message holds the whole URL, with any password."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the secure connection failed"
    return "the connection failed or broke off"


def _check(archive: Path, label: str) -> None:
    """Refuse anything but a whole zip file of a dump. GeoNames publishes no hashes."""
    member = f"{archive.stem}.txt"
    try:
        with zipfile.ZipFile(archive) as zipped:
            unpacked = sum(each.file_size for each in zipped.infolist())
            check_expansion(unpacked, archive.stat().st_size, label)
            if broken := zipped.testzip():
                raise zipfile.BadZipFile(f"the checksum of {broken} is wrong")
            head = b""
            if member in zipped.namelist():
                with zipped.open(member) as file:
                    head = file.readline(_HEAD_BYTES)
    except (*DAMAGE, RuntimeError) as error:  # The last is for a password.
        raise unreadable(label, error) from None
    if not is_dump_line(head.decode(errors="replace").rstrip("\r\n")):
        raise PlacerError(
            f"{label} holds no GeoNames dump {member}: give --from a copy of export/dump, "
            "not of the postal codes in export/zip"
        )
