"""Makes the suite of an assignment: legal tests, from edge cases to the limits.

Each test has a *purpose*: a few words that say what it is, and which mistake it is meant to catch. A test is
left out if the assignment's sizes or options would make its purpose untrue.
"""

from collections.abc import Iterator
from itertools import chain, islice

from knn_cli.core.errors import KnnError
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate import closest_suite, training_suite
from knn_cli.generate.assignment import Assignment
from knn_cli.generate.probes import probes


def suite_tests(random: RandomSource, assignment: Assignment, pool: Pool) -> Iterator[tuple[str, bytes]]:
    """Yield the purpose and the text of each test, no two alike.

    Raise KnnError if the largest sizes allow no legal test, or if no test shows one of the options.
    """
    maker = training_suite if assignment.input_format.has_outcomes else closest_suite
    # Probes are made first, so that a refusal comes soon. They are small, so they follow the smallest test.
    probe_tests = []
    for probe in probes(assignment.settings):
        texts = (maker.probe_test(random, select, assignment, pool) for select in probe.selectors)
        if text := next(filter(None, texts), None):
            probe_tests.append((probe.purpose, text))
        elif probe.refusal:
            raise KnnError(
                f"found no legal test of these sizes in which {probe.refusal}, "
                "so a suite could not check that option; change it, or the sizes"
            )
    planned = maker.planned_tests(random, assignment, pool)
    seen = set()
    for purpose, text in chain(islice(planned, 1), probe_tests, planned):
        if text not in seen:
            seen.add(text)
            yield purpose, text
