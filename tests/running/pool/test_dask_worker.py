from concurrent.futures import Future
from contextlib import nullcontext

import msgspec
from harness import yes_no

from evalgate.running.pool import dask, dask_worker
from evalgate.running.pool.protocol import decode_error


class OneWorker:
    """A Dask client whose one worker is this process."""

    def __init__(self):
        self.replies = []

    def nthreads(self):
        return {"tcp://127.0.0.1:1": 2}

    def submit(self, function, *arguments, pure):
        future = Future()
        future.set_result(function(*arguments))
        self.replies.append(msgspec.msgpack.decode(future.result(), type=dask_worker.ChunkReply))
        return future

    def cancel(self, futures):
        pass

    def run(self, function, token, on_error):
        return {"worker": function(token)}


def test_each_chunk_of_a_job_that_cannot_run_gets_the_same_reason(box, monkeypatch):
    # A worker's threads finish in any order, and the client reports whichever reply it sees first.
    client = OneWorker()
    monkeypatch.setattr(dask, "connect", lambda _: nullcontext(dask.Cluster(client)))
    monkeypatch.setattr(dask_worker, "_cores", lambda _: 1)
    box.project(yes_no(hits=5), code="1 / 0").raised(scheduler="here")
    reasons = [reply.refusal and decode_error(reply.refusal).detail for reply in client.replies]
    assert reasons == ["division by zero"] * 2
