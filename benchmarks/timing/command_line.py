"""Run a command, with a clock on the one Python function that it calls.

One process so gives both costs: the function's, and the whole command's.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from timing.calls import Clock

# Where a command finds its function, unless that is `airstead` and the command's own name.
FUNCTIONS = {"convert": ("airstead.jobs.inspect.convert", "read")}


def run_command(words: Sequence[str], clock: Clock) -> None:
    from airstead.cli import main

    home, name = FUNCTIONS.get(words[0], ("airstead", words[0]))
    module = import_module(home)
    function = getattr(module, name)

    def clocked(*arguments: Any, **options: Any) -> Any:
        return clock(lambda: function(*arguments, **options))

    setattr(module, name, clocked)
    if status := main(words):
        raise SystemExit(status)
