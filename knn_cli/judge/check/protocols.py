"""How judges call a checker, and how they want its verdict."""

import os
from html import escape
from typing import NamedTuple

from knn_cli.core.errors import UsageError
from knn_cli.core.options import non_negative_number
from knn_cli.judge.check.rules import CheckRules

OK, WRONG, MALFORMED, FAIL = "ok", "wrong answer", "wrong output format", "FAIL"
TESTLIB_CODES = {OK: 0, WRONG: 1, MALFORMED: 2, FAIL: 3}
XML_HEAD = '<?xml version="1.0" encoding="windows-1251"?>'
XML_OUTCOMES = {OK: "accepted", WRONG: "wrong-answer", MALFORMED: "presentation-error", FAIL: "fail"}
KATTIS_TOLERANCES = {
    "float_absolute_tolerance": ["absolute_tolerance"],
    "float_relative_tolerance": ["relative_tolerance"],
    "float_tolerance": ["absolute_tolerance", "relative_tolerance"],
}


class Call(NamedTuple):
    """One run of the checker: its files by their roles, and the words that followed them."""

    paths: dict[str, str]
    flags: list[str]


class Protocol:
    """This one is testlib's."""

    roles: tuple[str, ...] = ("input", "output", "answer", "report")
    required = 2
    exit_codes = TESTLIB_CODES

    def call(self, arguments: list[str]) -> Call:
        flags = arguments[len(self.roles) :]
        if len(arguments) < self.required or not self.takes(flags):
            usage = [
                role.upper() if at < self.required else f"[{role.upper()}]"
                for at, role in enumerate(self.roles)
            ]
            raise UsageError(f"this protocol takes {' '.join(usage)}")
        paths = {"output": "-", **dict(zip(self.roles, arguments, strict=False))}
        if list(paths.values()).count("-") > 1:
            raise UsageError("only one file can come from stdin")
        return Call(paths, flags)

    def takes(self, flags: list[str]) -> bool:
        return flags in ([], ["-appes"], ["-APPES"])

    def rules(self, call: Call, rules: CheckRules) -> CheckRules:
        return rules

    def reports(self, call: Call, outcome: str, message: str) -> dict[str, str]:
        """The files to write, by path."""
        text = f"{outcome} {message}\n"
        if call.flags:
            body = escape(message).encode("ascii", "xmlcharrefreplace").decode()
            text = f'{XML_HEAD}<result outcome = "{XML_OUTCOMES[outcome]}">{body}</result>\n'
        return {call.paths["report"]: text} if call.paths.get("report") else {}


class Hustoj(Protocol):
    roles = ("input", "answer", "output")
    required = 3

    def takes(self, flags: list[str]) -> bool:
        return not flags


class Kattis(Protocol):
    roles = ("input", "answer", "feedback_dir")
    required = 3
    exit_codes = {OK: 42, WRONG: 43, MALFORMED: 43, FAIL: 3}  # noqa: RUF012

    def takes(self, flags: list[str]) -> bool:
        return True

    def rules(self, call: Call, rules: CheckRules) -> CheckRules:
        """Where one tolerance is given, there is no other."""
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

    def reports(self, call: Call, outcome: str, message: str) -> dict[str, str]:
        names = ["judgemessage.txt", *["judgeerror.txt"] * (outcome == FAIL)]
        return {os.path.join(call.paths["feedback_dir"], name): f"{outcome} {message}\n" for name in names}


PROTOCOLS = {"testlib": Protocol(), "kattis": Kattis(), "hustoj": Hustoj()}
