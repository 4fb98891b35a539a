"""Gives the verdict on a whole run: on how it ended, and then on its output."""

from collections.abc import Callable

from knn_cli.judge.run.crashes import crash_cause, ran_out_of_memory
from knn_cli.judge.run.programs import Program
from knn_cli.judge.run.runner import Execution, Runner
from knn_cli.judge.run.verdicts import Verdict


def verdict_on_run(execution: Execution, program: Program, on_output: Callable[[bytes], Verdict]) -> Verdict:
    """Return the verdict on one run of the program. `on_output` gives that on what it printed."""
    limits = program.limits
    if execution.exceeded in ("time", "sleep"):
        if execution.exceeded == "time":
            cause = f"over the limit of {limits.seconds:g} s of CPU time"
        else:
            cause = f"still waiting or asleep after {limits.cpu_and_sleep_seconds:g} s"
        if execution.output and on_output(execution.output).code == "AC":
            cause += "; its output was right, but the program did not end in time"
        return Verdict("TLE", cause)
    if execution.exceeded == "output":
        return Verdict("OLE", f"over the limit of {limits.output_mb:g} MB of output")
    if execution.exceeded or (execution.exit_code and ran_out_of_memory(execution, program.own_files)):
        return Verdict("MLE", f"over the limit of {limits.memory_mb:g} MB of memory")
    if execution.exit_code:
        return Verdict("RE", crash_cause(execution, program.own_files))
    return on_output(execution.output)


def explained(verdict: Verdict, program: Program, runner: Runner, input_path: str) -> Verdict:
    """Return a failure's verdict with the program's hints, and after a crash with its site, which is slow."""
    site = program.crash_site(runner, input_path) if verdict.code == "RE" else ""
    findings = [f"a sanitizer finds {site}"] if site else []
    return verdict._replace(diagnosis="; ".join([verdict.diagnosis, *findings, *program.hints]))
