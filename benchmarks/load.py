"""A light HTTP load generator for loopback, bounded in time."""

import asyncio
import json
import re
import time

import numpy as np
import uvloop


def hammer(port, path, body, connections, seconds):
    """Each answer's latency. Every connection sends its next request when the last is answered."""
    content = json.dumps(body).encode()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: "
        f"application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    request, latencies = head.encode() + content, []

    async def converse(deadline):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (started := time.perf_counter()) < deadline:
            writer.write(request)
            answer = await reader.readuntil(b"\r\n\r\n")
            assert answer[9:12] == b"200", answer
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1]))
            latencies.append(time.perf_counter() - started)
        writer.close()

    async def run():
        deadline = time.perf_counter() + seconds
        await asyncio.gather(*(converse(deadline) for _ in range(connections)))

    uvloop.run(run())
    return np.array(latencies)
