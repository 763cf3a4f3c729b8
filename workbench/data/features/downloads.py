"""Downloading a model: the only use of the network. The transfer runs in a child process."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from workbench.core.child import replies, reply
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress, no_progress
from workbench.data.features.registry import extractor_named, offline_advice
from workbench.data.features.weights import Weights

_PIECE_BYTES = 256 * 1024
_PATIENCE = 30  # seconds without a byte
_NOT_THE_FILE = "something other than the model arrived. If this network has a sign-in page, sign in"
_BLOCKED = "Your network may block it: ask whoever looks after it, or use another,"
_REFUSALS = {
    401: f"huggingface.co refused it (error 401). {_BLOCKED}",
    403: f"huggingface.co refused it (error 403). {_BLOCKED}",
    404: "huggingface.co no longer has it (error 404). Update the workbench",
    407: f"the network's proxy asks for a password (error 407). {_BLOCKED}",
    429: "huggingface.co has had too many requests from this network (error 429). Wait a few minutes",
}


class Download:
    """The weights that an extractor needs."""

    def __init__(self, extractor: str, version: int | None = None) -> None:
        chosen = extractor_named(extractor, version)
        assert chosen.weights is not None
        self.extractor, self.weights = extractor, chosen.weights
        self.title, self.source = self.weights.title, self.weights.source
        self.megabytes = self.weights.megabytes
        self.alternative = offline_advice(chosen.modality)


def check_model_folder(folder: Path, extractor: str) -> None:
    """Refuse a folder that the user has just chosen if it lacks the extractor's model."""
    weights = extractor_named(extractor).weights
    if weights and not weights.in_folder(Path(folder)):
        raise WorkbenchError(f"{folder} does not hold the {weights.title}. It needs {weights.contents}.")


def download(item: Download, progress: Progress = no_progress) -> None:
    """Fetch the model into the Hugging Face cache, going on from any earlier try. Progress counts bytes."""
    if item.weights.find():
        return
    task, done, size = f"Downloading the {item.title}", 0, item.weights.size
    with closing(replies(_fetch, [item], lambda: progress(task, done, size))) as counts:
        for count in counts:
            done = min(done + count, size)
    progress(task, size, size)


class _Failure(Exception):
    """Its text is the cause and the first step of the remedy."""


def _fetch(messages: Iterator[Download]) -> tuple[()]:
    """In the child. Hugging Face's own download starts again from nothing, so only its connection is used."""
    from huggingface_hub import constants

    item = next(messages)
    try:
        if constants.HF_HUB_OFFLINE:
            raise _Failure(
                "downloads are switched off by the environment variable HF_HUB_OFFLINE "
                "(or TRANSFORMERS_OFFLINE). Unset it, restart the workbench"
            )
        for name in item.weights.files:
            _fetch_file(item.weights, name)
    except (_Failure, OSError) as error:
        advice = f"{error.strerror}. Check the free disk space" if isinstance(error, OSError) else error
        raise WorkbenchError(
            f"Could not download the {item.title}: {advice} and try again, or {item.alternative}."
        ) from error
    return ()


def _fetch_file(weights: Weights, name: str) -> None:
    target, size = weights.snapshot / name, weights.files[name]
    if target.is_file() and target.stat().st_size == size:
        reply(size)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    (part := target.with_name(f"{target.name}.part")).touch()
    have = part.stat().st_size
    reply(have)
    # Each piece goes to its own place, so a second workbench that fetches the same file does no harm.
    with part.open("r+b", buffering=0) as file:
        for at, piece in _pieces(weights, name, have) if have < size else ():
            file.seek(at)
            file.write(piece)
            reply(max(at + len(piece) - have, 0))
            have = max(have, at + len(piece))
    if not part.exists():  # that other one was quicker
        return
    if part.stat().st_size != size or (name == next(iter(weights.files)) and not weights.is_genuine(part)):
        part.unlink()
        raise _Failure(_NOT_THE_FILE)
    part.replace(target)


def _pieces(weights: Weights, name: str, start: int) -> Iterator[tuple[int, bytes]]:
    """Each with its place in the file. They begin at `start`, or at 0 if the server cannot resume."""
    import huggingface_hub as hub

    url = hub.hf_hub_url(weights.repository, name, revision=weights.revision)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    cause = "huggingface.co cannot be reached. Check the network connection"
    try:
        with hub.get_session().stream(
            "GET", url, headers=headers, timeout=_PATIENCE, follow_redirects=True
        ) as answer:
            if (status := answer.status_code) not in (200, 206):
                raise _Failure(
                    _REFUSALS.get(status, f"huggingface.co answered with error {status}. Wait a while")
                )
            at = start if status == 206 else 0
            length = (
                answer.headers.get("Content-Length") if "Content-Encoding" not in answer.headers else None
            )
            if "html" in answer.headers.get("Content-Type", "") or (
                length and at + int(length) != weights.files[name]
            ):
                raise _Failure(_NOT_THE_FILE)
            cause = "the transfer broke off. It will go on where it stopped, so check the network connection"
            for piece in answer.iter_bytes(_PIECE_BYTES):
                yield at, piece
                at += len(piece)
    except _Failure:
        raise
    except Exception as error:  # the client's errors depend on its HTTP library
        raise _Failure(cause) from error
