"""The options that limit a judged program."""

from collections.abc import Iterable

from knn_cli.core.limits import HDU_MEMORY_MB, HDU_SECONDS
from knn_cli.core.observer import Observer
from knn_cli.core.options import Options, option, positive_number
from knn_cli.judge.run.building import Builder
from knn_cli.judge.run.runner import Limits
from knn_cli.judge.run.sandbox import sandbox_if_possible
from knn_cli.judge.submissions.submission import Submission


class RunOptions(Options):
    """The limits on each run of a judged program, its sandbox, and whether a presentation error passes."""

    time_limit: float = option(
        "--time-limit",
        "The CPU time that one run may use. A slower language gets a multiple of it.",
        HDU_SECONDS,
        check=positive_number,
        metavar="SECONDS",
    )
    memory_limit: float = option(
        "--memory-limit",
        "The resident memory that one run may use, stack included. A runtime gets an allowance on top.",
        HDU_MEMORY_MB,
        check=positive_number,
        metavar="MB",
    )
    output_limit: float = option(
        "--output-limit", "How much one run may print.", 256, check=positive_number, metavar="MB"
    )
    accept_pe: bool = option(
        "--accept-pe", "Pass an output that is wrong only in spaces or blank lines (PE).", default=False
    )
    no_sandbox: bool = option(
        "--no-sandbox", "Run sources unconfined: as you, with your files and your network.", default=False
    )

    def limits(self) -> Limits:
        """Return the limits in the form that a runner takes."""
        return Limits(self.time_limit, self.memory_limit, self.output_limit)

    def builder(
        self,
        submissions: list[Submission],
        private_paths: Iterable[str],
        observer: Observer,
        *,
        is_class: bool = False,
    ) -> Builder:
        """Return a builder whose sandbox hides the private paths: those of the tests and the submissions.

        If the system can confine nothing, raise KnnError for a class or several sources, and note it for one.
        """
        source_count = sum(1 for submission in submissions if not submission.command)
        if self.no_sandbox or not source_count:
            return Builder(self.limits(), None)
        return Builder(
            self.limits(),
            sandbox_if_possible(private_paths, observer, is_for_many=is_class or source_count > 1),
        )
