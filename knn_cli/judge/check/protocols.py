"""How each kind of judge calls a checker, and how it wants to be told the result."""

import os
from html import escape
from typing import NamedTuple

from knn_cli.core.errors import UsageError
from knn_cli.core.options import non_negative_number
from knn_cli.judge.check.rules import CheckRules

# The statuses of a check, in testlib's words. FAIL blames the test or the checker, not the output.
OK, WRONG, MALFORMED, FAIL = "ok", "wrong answer", "wrong output format", "FAIL"
TESTLIB_CODES = {OK: 0, WRONG: 1, MALFORMED: 2, FAIL: 3}
XML_HEAD = '<?xml version="1.0" encoding="windows-1251"?>'
XML_STATUSES = {OK: "accepted", WRONG: "wrong-answer", MALFORMED: "presentation-error", FAIL: "fail"}
# The fields of CheckRules that each of Kattis's flags sets.
KATTIS_TOLERANCES = {
    "float_absolute_tolerance": ["absolute_tolerance"],
    "float_relative_tolerance": ["relative_tolerance"],
    "float_tolerance": ["absolute_tolerance", "relative_tolerance"],
}


class Call(NamedTuple):
    """The arguments of one run of the checker: each file's path by its role, and the words after them."""

    paths: dict[str, str]
    flags: list[str]


class TestlibProtocol:
    """The protocol of testlib's checkers. The other protocols override what they do differently."""

    roles: tuple[str, ...] = ("input", "output", "answer", "report")  # of the leading arguments, in order
    required = 2  # how many of those must be given
    exit_codes = TESTLIB_CODES

    def parse(self, arguments: list[str]) -> Call:
        """Give each argument its role, or raise UsageError. An output that is not named comes from stdin."""
        flags = arguments[len(self.roles) :]
        if len(arguments) < self.required or not self.accepts_flags(flags):
            usage = [
                role.upper() if position < self.required else f"[{role.upper()}]"
                for position, role in enumerate(self.roles)
            ]
            raise UsageError(f"this protocol takes {' '.join(usage)}")
        paths = {"output": "-", **dict(zip(self.roles, arguments, strict=False))}
        if list(paths.values()).count("-") > 1:
            raise UsageError("only one file can come from stdin")
        return Call(paths, flags)

    def accepts_flags(self, flags: list[str]) -> bool:
        """Return whether those words may follow the files. testlib's one flag asks for a report in XML."""
        return flags in ([], ["-appes"], ["-APPES"])

    def adjust_rules(self, call: Call, rules: CheckRules) -> CheckRules:
        """Return the rules as the call's flags change them."""
        return rules

    def reports(self, call: Call, status: str, message: str) -> dict[str, str]:
        """Return the text of each file that the judge expects to be written, by its path."""
        text = f"{status} {message}\n"
        if call.flags:
            body = escape(message).encode("ascii", "xmlcharrefreplace").decode()
            text = f'{XML_HEAD}<result outcome = "{XML_STATUSES[status]}">{body}</result>\n'
        return {call.paths["report"]: text} if call.paths.get("report") else {}


class HustojProtocol(TestlibProtocol):
    """The protocol of HUSTOJ's special judges, where the answer comes before the output."""

    roles = ("input", "answer", "output")
    required = 3

    def accepts_flags(self, flags: list[str]) -> bool:
        """Return whether there are no flags, as this protocol has none."""
        return not flags


class KattisProtocol(TestlibProtocol):
    """The protocol of Kattis's output validators, which read the output from stdin."""

    roles = ("input", "answer", "feedback_dir")
    required = 3
    exit_codes = {OK: 42, WRONG: 43, MALFORMED: 43, FAIL: 3}  # noqa: RUF012

    def accepts_flags(self, flags: list[str]) -> bool:
        """Accept any words, as a problem may pass on flags that are meant for the default validator."""
        return True

    def adjust_rules(self, call: Call, rules: CheckRules) -> CheckRules:
        """Apply the flags for tolerances. If only one kind of tolerance is given, the other becomes 0."""
        given: dict[str, float] = {}
        for flag, following in zip(call.flags, [*call.flags[1:], ""], strict=False):
            for name in KATTIS_TOLERANCES.get(flag, []):
                try:
                    given[name] = non_negative_number(following)
                except ValueError as error:
                    raise UsageError(f"{flag}: {error}") from None
        if not given:
            return rules
        return rules._replace(
            absolute_tolerance=given.get("absolute_tolerance", 0),
            relative_tolerance=given.get("relative_tolerance", 0),
        )

    def reports(self, call: Call, status: str, message: str) -> dict[str, str]:
        """Return the message for the feedback folder, and after a FAIL the same again as an error."""
        names = ["judgemessage.txt", "judgeerror.txt"] if status == FAIL else ["judgemessage.txt"]
        return {os.path.join(call.paths["feedback_dir"], name): f"{status} {message}\n" for name in names}


PROTOCOLS = {"testlib": TestlibProtocol(), "kattis": KattisProtocol(), "hustoj": HustojProtocol()}
