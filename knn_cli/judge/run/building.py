"""Compiles submissions into programs, confined as their runs are."""

import os
import posixpath
import re
from tempfile import TemporaryDirectory

from knn_cli.core.errors import KnnError
from knn_cli.judge.languages.language import Language, ending_of
from knn_cli.judge.languages.toolchain import installed
from knn_cli.judge.run.crashes import first_compiler_error, hints_on, sanitizer_finding
from knn_cli.judge.run.programs import Program, command_program
from knn_cli.judge.run.runner import Execution, Limits, Runner
from knn_cli.judge.run.sandbox import Sandbox
from knn_cli.judge.submissions.sources import Sources
from knn_cli.judge.submissions.submission import Submission

COMPILER_LIMITS = Limits(seconds=60, memory_mb=2048, output_mb=16, stack_mb=64)
SANITIZED_SLOWDOWN = 5  # multiplies the time limit for a build with sanitizers
CANNOT_START = 126  # the exit code, as in a shell
SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]
MAX_RUNTIME_STACK_MB = 1024  # a runtime may refuse more


class CompileError(Exception):
    """The sources are at fault, and the message is their first error."""


def limits_for(submission: Submission, limits: Limits) -> Limits:
    """Return the limits with the time factor and the memory allowance of the submission's language."""
    if not submission.sources:
        return limits
    language = submission.sources.language
    return limits._replace(
        seconds=limits.seconds * language.time_factor,
        memory_mb=limits.memory_mb + language.memory_allowance_mb,
    )


class Build:
    """A copy of one program's sources in a new folder, where it is compiled. `limits` are the problem's."""

    def __init__(self, sources: Sources, limits: Limits, sandbox: Sandbox | None, folder: str) -> None:
        self._sources = sources
        self._language = sources.language
        self._sandbox = sandbox
        self._folder = folder
        self._out = os.path.join(folder, "out")
        self._main_path = os.path.join(folder, "src", sources.main)
        tools = {tool.variable: installed(tool) for tool in self._language.tools}
        paths = (path for tool in tools.values() for path in tool.paths)
        self._toolchain = sandbox.readable(paths) if sandbox else {}
        self._values = {name: tool.words for name, tool in tools.items()}
        self._values |= self._file_values() | _runtime_sizes(self._language, limits)
        self._variables = self._environment([tool.words[0] for tool in tools.values()])

    def write_sources(self) -> None:
        """Save the sources in the folder. Call this once, before compiling."""
        os.mkdir(self._out)
        for path, text in self._sources.files.items():
            path = os.path.join(self._folder, "src", path)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as copy:
                copy.write(text)

    def compile(self, runner: Runner, more_arguments: str) -> Execution:
        """Run the compiler, and return how that went."""
        steps = [self._language.compile_library] if self._values["library"] else []
        folder = os.path.dirname(self._main_path)
        # Its caches are not kept, as one submission's compiler must not write what another's reads.
        with TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as home:
            for step in [*steps, self._language.compile]:
                command = _filled(f"{step} {more_arguments}", self._values)
                compiled = self._execute(
                    runner, command, os.devnull, COMPILER_LIMITS, folder, home, self._folder
                )
                if compiled.exit_code:
                    break
        return compiled

    def command(self) -> list[str]:
        """Return the command that runs what has been compiled."""
        for entry in os.scandir(self._out):
            if entry.is_file(follow_symlinks=False):
                os.chmod(entry, 0o700)  # which a confined linker cannot do
        start = self._language.find_start(self._out, self._main_path)
        return _filled(self._language.run, self._values | {"start": start})

    def run(self, runner: Runner, command: list[str], input_path: str, limits: Limits) -> Execution:
        """Run the command in an empty folder, with that file as stdin. Paths in stderr become relative."""
        scratch = runner.empty_scratch()
        try:
            execution = self._execute(runner, command, input_path, limits, scratch, scratch, scratch)
        except KnnError as error:  # the compiler could start, so this is the doing of what it made
            execution = Execution("", CANNOT_START, 0, 0, 0, os.fsencode(str(error)), b"")
        if not execution.stderr_end:
            return execution
        ours = re.escape(os.fsencode(self._folder)) + b"/(src|out)/"
        return execution._replace(stderr_end=re.sub(ours, b"", execution.stderr_end))

    def _environment(self, programs: list[str]) -> dict[str, str]:
        """Return the variables of every command. English helps to find errors, and UTF-8 any file's name."""
        variables = {"LANGUAGE": "en", "LC_ALL": "C.UTF-8"}
        variables |= {
            name: _filled_word(value, self._values)[0] for name, value in self._language.variables.items()
        }
        if self._sandbox:
            variables["PATH"] = os.pathsep.join(
                dict.fromkeys([*map(os.path.dirname, programs), *SYSTEM_PATH])
            )
        return variables

    def _execute(
        self,
        runner: Runner,
        command: list[str],
        input_path: str,
        limits: Limits,
        folder: str,
        home: str,
        writable: str,
    ) -> Execution:
        """Run the command in `folder`, with `home` for its temporary files. It may write only `writable`."""
        variables = self._variables | {"TMPDIR": home}
        if not self._sandbox:
            return runner.run(command, input_path, limits, folder, variables)
        rights = self._sandbox.rights(self._toolchain, self._folder, writable)
        return runner.run(command, input_path, limits, folder, variables | {"HOME": home}, rights)

    def _file_values(self) -> dict[str, list[str]]:
        """Return what the templates' names for files stand for."""
        _, files, main = self._sources
        main_folder = posixpath.dirname(main)

        def relative(path: str) -> str:
            return "./" + posixpath.relpath(f"/{path}", f"/{main_folder}")  # so that none looks like a flag

        compiled, library = self._sources.compiled_paths(), self._language.find_library(main, files)
        sources = [path for path in compiled if ending_of(path) not in self._language.companions]
        names = ["src", *main.split("/")[:-1]]
        roots = [os.path.join(self._folder, *names[:depth]) for depth in range(len(names), -1, -1)]
        return {
            "main": [relative(main)],
            "main_path": [self._main_path],
            "sources": [relative(path) for path in sources],
            "companions": [relative(path) for path in compiled if path not in sources],
            "siblings": [relative(path) for path in sources if posixpath.dirname(path) == main_folder],
            "library": [relative(library[1])] if library else [],
            "library_name": [library[0]] if library else [],
            "folders": sorted({relative(posixpath.dirname(path)) for path in ["", *files]}),
            "roots": [os.pathsep.join(roots)],
            "out": [self._out],
        }


def _filled(template: str, values: dict[str, list[str]]) -> list[str]:
    return [filled for word in template.split() for filled in _filled_word(word, values)]


def _filled_word(word: str, values: dict[str, list[str]]) -> list[str]:
    """Return the word as it is or, if it holds a name in braces, once for each of that name's values."""
    found = re.search(r"\{(\w+)\}", word)
    return [word.replace(found[0], value) for value in values[found[1]]] if found else [word]


def _runtime_sizes(language: Language, limits: Limits) -> dict[str, list[str]]:
    """Return the heap and the stack that a runtime should be told to keep within.

    The heap gets a third of the allowance on top of the limit, as room for garbage. The stack is a little
    below the system's limit on it, so that the runtime notices an overflow first.
    """
    memory_mb = min(limits.memory_mb, 1 << 20)
    stack_mb = min(max(memory_mb, 1), MAX_RUNTIME_STACK_MB)
    return {
        "heap_mb": [f"{memory_mb + language.memory_allowance_mb // 3:.0f}"],
        "stack_kb": [f"{stack_mb * 1000:.0f}"],
    }


class Builder:
    """Makes programs of submissions, under the problem's limits. Without a sandbox they run unconfined."""

    def __init__(self, limits: Limits, sandbox: Sandbox | None) -> None:
        self.limits = limits
        self._sandbox = sandbox
        self._working_languages: set[str] = set()

    def build(self, submission: Submission, runner: Runner) -> Program:
        """Return the program of a submission that has no fault. Any thread may call this.

        Raise CompileError if no dialect compiles, and KnnError if that is not the author's doing.
        """
        sources, limits = submission.sources, limits_for(submission, self.limits)
        if not sources:
            return command_program(submission.command, limits)
        build = self._new_build(sources, runner)
        errors: list[str] = []
        for dialect in sources.language.dialects:
            compiled = build.compile(runner, dialect)
            if compiled.exceeded:
                excess = "time" if compiled.exceeded == "sleep" else compiled.exceeded
                raise CompileError(errors[0] if errors else f"the compiler ran out of {excess}")
            if not compiled.exit_code:
                break
            errors.append(first_compiler_error(compiled.stderr_end, list(sources.files)))
        else:
            self._check_toolchain(sources.language, runner)
            wrong_dialect = sources.language.wrong_dialect
            own_errors = (
                error for error in errors if not (wrong_dialect and re.search(wrong_dialect, error))
            )
            raise CompileError("; ".join([next(own_errors, errors[0]), *hints_on(sources, b"")]))
        self._working_languages.add(sources.language.name)
        command = build.command()

        def run(runner: Runner, input_path: str) -> Execution:
            return build.run(runner, command, input_path, limits)

        def crash_site(runner: Runner, input_path: str) -> str:
            return self._crash_site(sources, dialect, limits, runner, input_path)

        hints = hints_on(sources, compiled.stderr_end)
        return Program(run, limits, list(sources.files), hints, dialect if errors else "", crash_site)

    def _new_build(self, sources: Sources, runner: Runner) -> Build:
        build = Build(sources, self.limits, self._sandbox, runner.workspace.new_folder())
        try:
            build.write_sources()
        except (OSError, ValueError) as error:  # a name may be too long, or be that of a file and a folder
            raise KnnError(f"its files cannot be saved: {getattr(error, 'strerror', error)}") from None
        return build

    def _check_toolchain(self, language: Language, runner: Runner) -> None:
        """Raise KnnError if the language's tools cannot compile anything, for which no author is to blame."""
        if language.name in self._working_languages:
            return
        main = f"Main{language.endings[0]}"
        build = self._new_build(Sources(language, {main: language.smallest_program}, main), runner)
        compiled = build.compile(runner, language.dialects[0])
        if compiled.exit_code:
            cause = first_compiler_error(compiled.stderr_end, [])
            advice = f"name another in the variable {language.tools[0].variable}"
            if self._sandbox:
                advice += ", or try --no-sandbox"
            raise KnnError(f"the {language.name} toolchain does not work: {cause}; {advice}")
        self._working_languages.add(language.name)

    def _crash_site(
        self, sources: Sources, dialect: str, limits: Limits, runner: Runner, input_path: str
    ) -> str:
        """Build with sanitizers, if the language has them, and return what they find on that input."""
        if not sources.language.debugging:
            return ""
        build = self._new_build(sources, runner)
        if build.compile(runner, f"{dialect} {sources.language.debugging}").exit_code:
            return ""
        slower = Limits(
            SANITIZED_SLOWDOWN * limits.seconds, COMPILER_LIMITS.memory_mb, limits.output_mb, limits.memory_mb
        )
        execution = build.run(runner, build.command(), input_path, slower)
        return sanitizer_finding(execution.stderr_end, list(sources.files))
