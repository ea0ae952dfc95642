"""What the desk's benchmarks share: a model, and clients light enough to leave the cores to the server."""

import asyncio
import json
import re
import time
from itertools import cycle
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import numpy as np
import uvloop

from benchmarks.common import RUBRIKA, scheme_files, time_command


class Load(NamedTuple):
    rate: float
    median_ms: float
    p99_ms: float
    requests: int
    errors: int


def trained_model(corpus):
    """Return the default recipe's model of a `Benchmark`; it is kept between runs."""
    path = corpus.work / "desk.rubrika"
    if not path.exists():
        schemes = [part for file in scheme_files(corpus.folder) for part in ("--scheme", file)]
        time_command([*RUBRIKA, "train", corpus.folder / "train.jsonl.gz", *schemes, "-o", path])
    return path


def suggestions(base, project, texts, batch):
    """Return the bytes of requests to Annif's API, for one text each or for `batch`."""
    address, requests = urlsplit(base), []
    for start in range(0, len(texts) - batch + 1, batch):
        if batch == 1:
            call, kind, body = "suggest", "x-www-form-urlencoded", urlencode({"text": texts[start]})
        else:
            documents = [{"text": text} for text in texts[start : start + batch]]
            call, kind, body = "suggest-batch", "json", json.dumps({"documents": documents})
        head = f"POST {address.path}projects/{project}/{call} HTTP/1.1\r\nHost: {address.netloc}\r\n"
        head += f"Content-Type: application/{kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        requests.append((head + body).encode())
    return requests


def load(base, requests, clients, seconds):
    """Let each client send its next request as soon as it has an answer, over a connection that it keeps."""
    waits, errors, coming = [], 0, cycle(requests)

    async def client(number, end):
        nonlocal errors
        await asyncio.sleep(number * 0.005)  # or one of Annif's workers would accept them all
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(base).port)
        while (sent := time.perf_counter()) < end:
            writer.write(next(coming))
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"(?i)content-length: *(\d+)", head)[1]))
            waits.append(time.perf_counter() - sent)
            errors += not (head.startswith(b"HTTP/1.1 200") and b'"results"' in body)
        writer.close()

    async def everyone():
        await asyncio.gather(*(client(number, start + seconds) for number in range(clients)))

    start = time.perf_counter()
    uvloop.run(everyone())
    median, p99 = 1000 * np.percentile(waits, [50, 99])
    return Load(len(waits) / (time.perf_counter() - start), median, p99, len(waits), errors)
