"""Judges outputs on stored tests, and makes sure that the tests' own answers are fit to give marks by."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from itertools import chain, islice
from typing import TypeVar

from knn_cli.core.errors import InputError, KnnError, UsageError
from knn_cli.formats.registry import detect_format
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.generate.assignment import Assignment
from knn_cli.judge.check.printed import normalised
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.judge.run.verdicts import OutputChecker, Verdict, verdict_by_diff

Item = TypeVar("Item")
HEADER_BYTES = 1000  # enough to tell an input's format by


class StoredAnswers:
    """Gives verdicts on the tests, within a `with` block. It is thread-safe.

    A thread checks the stored answers while the programs compile and start. With
    `only_diff`, nothing is solved, and an output must equal the stored answer.
    """

    def __init__(
        self,
        tests: list[StoredTest],
        checker: OutputChecker,
        assignment: Assignment | None,
        *,
        only_diff: bool,
    ) -> None:
        if only_diff and (bare := next((test for test in tests if test.answer() is None), None)):
            raise KnnError(f"test {bare.name} has no stored answer, which --diff needs")
        self._checker = checker
        self._assignment = assignment
        self._only_diff = only_diff
        self._thread = ThreadPoolExecutor(1)
        self._checks = {} if only_diff else {test: self._thread.submit(self._check, test) for test in tests}

    def __enter__(self) -> "StoredAnswers":
        return self

    def __exit__(self, *failure: object) -> None:
        self._thread.shutdown(cancel_futures=True)

    def once_checked(self, results: Iterator[Item]) -> Iterator[Item]:
        """Start on the results, and return them once every stored answer is known to be right.

        Raise KnnError at the first that is not.
        """
        first = list(islice(results, 1))
        for test, check in self._checks.items():
            try:
                check.result()
            except KnnError as error:
                raise type(error)(f"test {test.name}: {error}") from None
        return chain(first, results)

    def verdict(self, test: StoredTest, output: bytes) -> Verdict:
        """Return the verdict on the output. One that equals the stored answer passes at once."""
        output, expected = normalised(output), test.answer()
        if expected is None:
            return self._checker.verdict_by_solving(test.input(), output)
        expected = normalised(expected)
        if output == expected or self._only_diff:
            return verdict_by_diff(output, expected)
        if input_fault := self._checks[test].result():
            code, diagnosis = verdict_by_diff(output, expected)
            return Verdict(
                code, f"{diagnosis} (the input does not read: {input_fault})" if code == "WA" else diagnosis
            )
        return self._checker.verdict_by_solving(test.input(), output, trusts_input=True)

    def _check(self, test: StoredTest) -> str:
        """Raise KnnError if the stored answer is wrong. Return any fault that makes the input unreadable."""
        text, expected = test.input(), test.answer()
        self._refuse_other_format(text)
        try:
            # Most stored answers are knn's own, which spares loading the checker.
            if expected is None or normalised(expected) == self._checker.answer(text):
                return ""
        except InputError as error:
            return str(error)
        except UsageError:
            raise
        except KnnError as error:  # it reads, but the rules in force give it no answer
            raise KnnError(f"{error}; use --diff to compare with the stored answers alone") from None
        code, diagnosis = self._checker.verdict_by_solving(text, expected, trusts_input=True)
        if code != "WA":
            return ""
        if self._assignment:
            rules, remedy = f"`{self._assignment.rules()}`", "mend or remove it"
        else:
            rules = " ".join(self._checker.settings.command_line()) or "the default options"
            remedy = "give the options that it was made with"
        raise KnnError(
            f"its stored answer is wrong for {rules}, so no marks are given: {diagnosis}; "
            f"{remedy}, or use --diff to compare with the stored answers alone"
        )

    def _refuse_other_format(self, text: bytes) -> None:
        """Raise KnnError if the input is plainly in another format than its suite's."""
        if self._assignment is None:
            return
        stream = TokenStream(BytesIO(text[:HEADER_BYTES]), self._checker.pool)
        with suppress(InputError):  # solving reports an input that is in neither
            if stream.more() and (found := detect_format(stream)) is not self._assignment.input_format:
                raise KnnError(f"{self._assignment.other_format_cause(found)}; name one suite at a time")
