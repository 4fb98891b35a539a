"""The options that limit a judged program."""

from knn_cli.core.limits import HDU_MEMORY_MB, HDU_SECONDS
from knn_cli.core.options import Options, option, positive_number
from knn_cli.judge.run.runner import Limits


class RunSettings(Options):
    time_limit: float = option(
        "--time-limit",
        "CPU time for one run; Java gets twice that.",
        HDU_SECONDS,
        check=positive_number,
        metavar="SECONDS",
    )
    memory_limit: float = option(
        "--memory-limit",
        "Peak resident memory, stack included.",
        HDU_MEMORY_MB,
        check=positive_number,
        metavar="MB",
    )
    output_limit: float = option(
        "--output-limit", "Size of stdout.", 256, check=positive_number, metavar="MB"
    )
    accept_pe: bool = option("--accept-pe", "Count PE, other spaces or blank lines, as a pass.", False)

    def limits(self) -> Limits:
        return Limits(self.time_limit, self.memory_limit, self.output_limit)
