"""The programs that are judged: a command as it stands, or a source file that is compiled once."""

import os
import shlex
from threading import Lock

from knn_cli.formats.scan.stream import BYTE_ORDER_MARK
from knn_cli.judge.run.crashes import first_compiler_error, sanitizer_finding
from knn_cli.judge.run.languages import Build, Language
from knn_cli.judge.run.runner import UNLIMITED, Execution, Limits, Runner

COMPILER_LIMITS = Limits(seconds=60, memory_mb=2048, output_mb=16)
SANITIZED_SLOWDOWN = 5  # multiplies the time limit for a build with sanitizers


class Program:
    """A command, which runs in the current folder under those limits. `name` is how reports show it."""

    def __init__(self, command: list[str], limits: Limits, name: str = "") -> None:
        self.command = command
        self.limits = limits
        self.name = name or shlex.join(command)
        self.compile_error = ""  # why it cannot be run, if `prepare` finds that it cannot

    def prepare(self, runner: Runner) -> None:
        """Make the program ready to run, or set `compile_error`. Call this once, before any run."""

    def run(self, runner: Runner, input_path: str) -> Execution:
        """Run the program with that file as its stdin."""
        return runner.run(self.command, input_path, self.limits)

    def crash_site(self, runner: Runner, input_path: str) -> str:
        """Say where the program crashes on that input, or return an empty string if that cannot be found."""
        return ""


class SourceProgram(Program):
    """A source file, which is compiled and run in temporary folders. Its name is its path."""

    def __init__(self, path: str, language: Language, limits: Limits) -> None:
        super().__init__([], limits._replace(seconds=limits.seconds * language.time_factor), path)
        self.language = language
        # Every tool is looked up now, so that a missing one is reported before anything runs.
        self.tool, *_ = (tool.words() for tool in language.tools)
        self.source, self.file = b"", ""  # the source's bytes, and the name of the copy that is compiled
        self.dialect: tuple[str, ...] = ()  # the one of the language's dialects that was tried last
        self._debugging_command: list[str] | None = None  # None until it is built, and empty if that failed
        self._debugging = Lock()

    def prepare(self, runner: Runner) -> None:
        """Compile the source in each dialect until one works. If none does, keep the first one's error."""
        try:
            with open(self.name, "rb") as source:
                self.source = source.read().removeprefix(BYTE_ORDER_MARK)
        except OSError as error:
            self.compile_error = f"cannot read it: {error.strerror}"
            return
        own_stem = os.path.splitext(os.path.basename(self.name))[0]
        self.file = (
            self.language.stem(self.source) if self.language.stem else own_stem
        ) + self.language.endings[0]
        build, errors = self._copy(runner), []
        for dialect in self.language.dialects:
            self.dialect = dialect
            compiled = self._compile(runner, build)
            if not (compiled.exit_code or compiled.exceeded):
                self.command = self.language.command(build, self.limits.memory_mb)
                self.compile_error = "" if self.command else "no class has a main method"
                return
            if compiled.exceeded:
                errors.append(
                    f"the compiler ran out of {'time' if compiled.exceeded == 'wall' else compiled.exceeded}"
                )
                break
            errors.append(first_compiler_error(compiled.stderr_end))
        self.compile_error = errors[0]

    def run(self, runner: Runner, input_path: str) -> Execution:
        """Run the compiled program in an empty folder, with that file as its stdin."""
        return runner.run_in_scratch(self.command, input_path, self.limits)

    def crash_site(self, runner: Runner, input_path: str) -> str:
        """Run a build with sanitizers on that input, and return what they find, if anything.

        The first call compiles that build. Only some languages have one.
        """
        with self._debugging:
            if self._debugging_command is None and self.language.debugging:
                build = self._copy(runner)
                failed = self._compile(runner, build, *self.language.debugging).exit_code
                self._debugging_command = [] if failed else self.language.command(build, UNLIMITED)
        if not self._debugging_command:
            return ""
        limits = Limits(
            SANITIZED_SLOWDOWN * self.limits.seconds,
            COMPILER_LIMITS.memory_mb,
            self.limits.output_mb,
            self.limits.memory_mb,
        )
        options = "detect_leaks=0:handle_abort=1:verify_asan_link_order=0"
        execution = runner.run_in_scratch(self._debugging_command, input_path, limits, ASAN_OPTIONS=options)
        return sanitizer_finding(execution.stderr_end, self.file)

    def _copy(self, runner: Runner) -> Build:
        """Copy the source into a new folder, for a build."""
        build = Build(runner.workspace.new_folder(), self.file, os.path.dirname(os.path.abspath(self.name)))
        with open(os.path.join(build.folder, build.file), "wb") as copy:
            copy.write(self.source)
        return build

    def _compile(self, runner: Runner, build: Build, *more: str) -> Execution:
        command = [*self.tool, *self.language.compile(build), *self.dialect, *more]
        # The compiler is asked to speak English, so that its first error can be found.
        return runner.run(
            command, os.devnull, COMPILER_LIMITS, build.folder, LANGUAGE="en", TMPDIR=build.folder
        )
