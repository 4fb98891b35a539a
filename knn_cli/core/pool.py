"""Threads for kernels that release the GIL.

Built on `_thread` because importing `concurrent.futures` alone would double the start-up time.
"""

from __future__ import annotations

import _thread
import os

from knn_cli.core.limits import MAX_THREADS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, TypeVar

    Value = TypeVar("Value")

STACK_BYTES = 2 << 20  # ample for the deepest tree, and small enough for 256 threads under a memory limit


def usable_cores() -> int:
    """Return how many cores this process may run on, but at most MAX_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def once(make: Callable[[], Value]) -> Callable[[], Value]:
    """Return a function that calls `make` the first time, and from then on returns the same value.

    Other threads that ask meanwhile wait. So `make` must not wait for a job of a pool, as the threads that
    could run the job may all be waiting here. If `make` raises, the next call tries again.
    """
    made: list[Value] = []
    making = _thread.allocate_lock()

    def value() -> Value:
        with making:
            if not made:
                made.append(make())
        return made[0]

    return value


class Job:
    """One call that a pool will make. `Pool.result` waits for its outcome."""

    def __init__(self, work: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.work = work
        self.arguments = arguments
        self.value: Any = None
        self.error: Exception | None = None
        self.running = _thread.allocate_lock()  # held until the job is done
        self.running.acquire()

    def run(self) -> None:
        """Make the call on this thread, keep its value or its exception, and mark the job as done."""
        try:
            self.value = self.work(*self.arguments)
        except Exception as error:
            self.error = error
        del self.work, self.arguments  # they may hold large buffers
        self.running.release()


def _run_worker(alive: _thread.LockType, serve: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Call `serve` on a new thread, and then release `alive`.

    This is a generator so that its frame exists before the thread does. A thread without the memory for its
    first frame would print a traceback, and never release the lock.
    """
    try:
        serve(*arguments)  # Python 3.11 can crash if a call without the star gets no frame
    except MemoryError:  # it holds no job, so the other threads can do the work
        pass
    finally:
        alive.release()
    yield


class Pool:
    """Runs jobs on up to `threads` threads, which by default is the number of usable cores.

    That count includes the caller, which runs jobs while it waits for a result. A worker thread starts when
    it is first needed, and ends at `close`.
    """

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or usable_cores()
        self.unstarted = self.threads - 1  # workers that may still be started
        self.queue: list[Job] = []
        self.sleepers: list[_thread.LockType] = []  # releasing one of these wakes an idle worker
        self.closed = False
        self.guard = _thread.allocate_lock()  # protects the four fields above
        self.workers: list[_thread.LockType] = []  # each held until its worker ends

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for the jobs under way, and end the workers. Any other job runs only if `result` asks."""
        with self.guard:
            self.closed, self.unstarted = True, 0
            while self.sleepers:
                self.sleepers.pop().release()
        while self.workers:
            self.workers.pop().acquire()

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Job:
        """Queue the call `work(*arguments)`, and return its job without waiting."""
        job = Job(work, arguments)
        with self.guard:
            self.queue.append(job)
            if self.sleepers:
                self.sleepers.pop().release()
            elif self.unstarted:
                self._start_worker()
        return job

    def result(self, job: Job) -> Any:
        """Return the job's value, or raise its exception. Until it is done, run queued jobs, itself first."""
        while job.running.locked():
            with self.guard:
                position = self.queue.index(job) if job in self.queue else 0
                queued = self.queue.pop(position) if self.queue else None
            if queued:
                queued.run()
            else:
                with job.running:
                    break
        if job.error:
            raise job.error
        return job.value

    def map(self, work: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        """Return `work(*arguments)` for each tuple in `calls`, in order, computed in parallel."""
        jobs = [self.submit(work, *arguments) for arguments in calls]
        return [self.result(job) for job in jobs]

    def over_range(self, work: Callable[[int, int], Any], total: int, grain: int) -> list[Any]:
        """Split `range(total)` into parts, and return `work(start, end)` for each, computed in parallel.

        Each part has at least `grain` items. If that allows only one part, no other thread is woken.
        """
        parts = min(total // max(grain, 1), 2 * self.threads)
        if parts <= 1:
            return [work(0, total)]
        return self.map(work, [(total * part // parts, total * (part + 1) // parts) for part in range(parts)])

    def _start_worker(self) -> None:
        self.unstarted -= 1
        try:
            alive, alarm = _thread.allocate_lock(), _thread.allocate_lock()
            alive.acquire()
            alarm.acquire()
            _thread.stack_size(STACK_BYTES)
            _thread.start_new_thread(next, (_run_worker(alive, self._serve, alarm),))
            self.workers.append(alive)
        except RuntimeError:  # the system allows no more; the threads we have do the work
            self.unstarted = 0

    def _serve(self, alarm: _thread.LockType) -> None:
        """Run queued jobs until the pool closes. While there are none, wait for `alarm` to be released."""
        while True:
            with self.guard:
                if self.closed:
                    break
                job = self.queue.pop(0) if self.queue else None
                if not job:
                    self.sleepers.append(alarm)
            if job:
                job.run()
            else:
                alarm.acquire()


class Pipeline:
    """Runs jobs on a pool and hands their results to `consume` in order, holding only a few at once."""

    def __init__(self, pool: Pool, consume: Callable[..., None]) -> None:
        self.pool = pool
        self.consume = consume
        self.pending: list[tuple[Job, tuple[Any, ...]]] = []

    def add(
        self, work: Callable[..., Any], *arguments: Any, context: tuple[Any, ...] = (), small: bool = False
    ) -> None:
        """Start `work(*arguments)`, and in its turn call `consume(result, *context)` on the caller's thread.

        This waits if too many jobs are pending. A `small` job is not worth waking a thread for, so it runs
        here, after all the earlier ones have been consumed.
        """
        if small:
            self.drain()
            self.consume(work(*arguments), *context)
        else:
            self.pending.append((self.pool.submit(work, *arguments), context))
            self.drain(keep=2 * self.pool.threads)

    def run(self, work: Callable[..., Any], calls: Iterable[tuple[Any, ...]], small: bool = False) -> None:
        """Add a job for each tuple of arguments in `calls`, and return once all have been consumed."""
        for arguments in calls:
            self.add(work, *arguments, small=small)
        self.drain()

    def drain(self, keep: int = 0) -> None:
        """Consume the finished results in order, waiting until at most `keep` jobs are pending."""
        while self.pending and (len(self.pending) > keep or not self.pending[0][0].running.locked()):
            (job, context), *rest = self.pending
            self.pending = []  # it stays empty if the next line raises, so that nothing later is consumed
            self.consume(self.pool.result(job), *context)
            self.pending = rest
