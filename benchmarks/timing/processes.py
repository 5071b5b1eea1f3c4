"""Measure work in a process of its own, with compiled code cached (warm) or not (cold)."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from printing import duration, gigabytes

import airstead
from timing.calls import Clock

HERE = Path(__file__).parent
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
# Prepares its inputs, gives the clock the call that counts, and returns what is to be checked.
Side = Callable[[Clock], Any]
# A side, or else Python's arguments: then the whole process counts, and its outcome is its output.
Work = Side | Sequence[object]
COMPILED = ("airstead/jax", "numba")  # in the user's cache
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # as an ordinary install does


class RunError(Exception):
    """A process failed, or took too long."""


@dataclass(frozen=True)
class Cost:
    seconds: float  # on the wall clock
    peak: float  # bytes resident in the largest process

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {gigabytes(self.peak)}"


@dataclass(frozen=True)
class Run:
    process: Cost  # from its start to its exit
    first: Cost  # of the first call
    best: Cost  # of the quickest call
    outcome: Any

    def scaled(self, factor: float) -> "Run":
        first, best = (replace(c, seconds=factor * c.seconds) for c in (self.first, self.best))
        return replace(self, first=first, best=best)


@dataclass(frozen=True)
class Runner:
    limit: float  # seconds for one process

    def cold(self, work: Work) -> Run:
        with tempfile.TemporaryDirectory() as empty:
            return self.run(work, repeat=False, NUMBA_CACHE_DIR=empty, XDG_CACHE_HOME=empty)

    def warm(self, work: Work, repeat: bool = True) -> Run:
        """A run that had to compile something was not warm, and is made again."""
        with compiled_code_only() as variables:
            before = _last_compiled()
            run = self.run(work, repeat, **variables)
            if _last_compiled() == before:
                return run
            print("That run compiled code, so it is made again.", file=sys.stderr)
            return self.run(work, repeat, **variables)

    def run(self, work: Work, repeat: bool = True, **variables: str) -> Run:
        """Run `work` with these environment variables. `repeat` is for a side's short call."""
        if not callable(work):
            cost, printed = self._python(work, variables)
            return Run(cost, cost, cost, printed)
        with tempfile.TemporaryDirectory() as folder:
            letter = Path(folder, "letter")
            letter.write_bytes(pickle.dumps((work, repeat)))
            cost, _ = self._python(["-m", "timing.calls", letter], variables)
            seconds, peak, outcome = pickle.loads(letter.read_bytes())
        return Run(cost, Cost(seconds[0], peak), Cost(min(seconds), peak), outcome)

    def _python(self, words: Sequence[object], variables: dict[str, str]) -> tuple[Cost, str]:
        path = os.pathsep.join(filter(None, [str(HERE.parent), os.environ.get("PYTHONPATH")]))
        with tempfile.NamedTemporaryFile("r") as figures:
            stopwatch = [sys.executable, "-I", HERE / "stopwatch.py", figures.name]
            process = subprocess.Popen(
                [*stopwatch, sys.executable, *map(str, words)],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                env={**os.environ, **KEEP_BYTECODE, **variables, "PYTHONPATH": path},
                start_new_session=True,
            )
            try:
                printed, complaints = process.communicate(timeout=self.limit)
            except subprocess.TimeoutExpired:
                raise RunError(f"stopped after {duration(self.limit)}") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.communicate()
            if process.returncode:
                print(complaints, file=sys.stderr)
                last = complaints.strip().rpartition("\n")[2]
                raise RunError(f"exit {process.returncode}: {last}")
            return Cost(*map(float, figures.read().split())), printed


@contextmanager
def compiled_code_only() -> Iterator[dict[str, str]]:
    """Variables that give a process the user's compiled code, but no unfinished run to resume."""
    with tempfile.TemporaryDirectory() as folder:
        for name in COMPILED:
            (USER_CACHE / name).mkdir(0o700, parents=True, exist_ok=True)
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).symlink_to(USER_CACHE / name)
        yield {
            "XDG_CACHE_HOME": folder,
            # The folder's path is part of JAX's key, so it must be the same in every run.
            "JAX_COMPILATION_CACHE_DIR": str(USER_CACHE / "airstead/jax"),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        }


def _last_compiled() -> float:
    """When Numba or JAX last added to its cache."""
    kernels = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(airstead.__file__).parent)
    files = [*kernels.rglob("*.nbc"), *(f for n in COMPILED for f in (USER_CACHE / n).rglob("*"))]
    return max((file.stat().st_mtime for file in files), default=0)
