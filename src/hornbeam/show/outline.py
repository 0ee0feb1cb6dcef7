"""A written tree's lines and their nesting, before any name is looked up."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from hornbeam.data.schema import Schema
from hornbeam.errors import ModelError
from hornbeam.losses.catalogue import LOSSES
from hornbeam.show.estimate_text import CEILING, SMALLER
from hornbeam.show.formula_text import ADDING, LINKS
from hornbeam.show.outcomes import CAVEATS
from hornbeam.show.proof_text import PROOF_TITLES
from hornbeam.show.sklearn_text import in_our_words
from hornbeam.show.text import BLANK_SUMS, SHARED_BLANKS, SURROGATE_BLANKS
from hornbeam.tree.record import NO_ESTIMATE

MAX_CHARACTERS = 100_000_000
MAX_LINES = 1_000_000
NUMBER = (
    r"[-+−]?(?:(?:[1-9][0-9]{0,2}(?:,[0-9]{3})++|[0-9]++)(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"  # in a formula
)

_DRAWING = re.compile(r"(?:[|+`\\]-++(?=\s)|[+`\\]?--++>?|[-*](?=\s)|[\s|•\u2500-\u257f])*+")
_QUOTE_OR_REMARK = re.compile(r"""(?<!\S)#.*|"((?:[^"\\]|\\.)*+)("?)|(?<!\w)'([^']*+)'(?!\w)""")
_MASK = re.compile(r"\x00(\d+)\x00")
_HEAD = re.compile(
    r"(Classification|Regression) tree for |Expected (?:\w+ )?\S+(?: (?:with|against) .+?)? on new rows: "
)
_MONOTONIC = re.compile(r"Monotonic: the (?:prediction|probability of .+? = (.+?)) (never (?:falls|rises) as .+)\.")
_WAY = re.compile(r"never (falls|rises) as ([^,]+) rises")
_LOSS = re.compile(r"A leaf predicts the \w+(?: per unit of (.+))?, by least ([\w ]+)\.")
_INPUT = re.compile(rf"In a formula, (.+) is kept within ({NUMBER}) to ({NUMBER}), and a blank counts as ({NUMBER})\.")
_ODDS = re.compile(
    r"The prediction is (.+?) where the "
    rf"(?:log-odds (?:exceed|reach) 0|odds (?:exceed|reach) ({NUMBER}) to ({NUMBER})(?: \([^()]*\))?), and otherwise .+"
)
_CRITERIA = {loss.error_name: loss.name for loss in LOSSES.values() if loss.task == "regression"}
_REMARKS = (BLANK_SUMS, SURROGATE_BLANKS, NO_ESTIMATE, *CAVEATS, ADDING, *LINKS.values())
_WEKA = re.compile(r"J48 (un)?pruned tree$|Id3$|(Number of Leaves|Size of the tree) : \d+$")
_ARROW = re.compile(r"\{[^}]*+\}?|(→|⇒|(?<!-)-++>|=>|(?<!\d):|:(?!\d)|(?<!\S)then(?!\S))", re.IGNORECASE)
_KEYWORD = re.compile(r"(else if|elif|if|else|otherwise)(?: |$)", re.IGNORECASE)
_ELSE = re.compile(r" (?=else[ :])", re.IGNORECASE)
_SUBTREE = re.compile(r"\[subtree \w+\]")


@dataclass(eq=False, repr=False)
class Line:
    """Quoted parts of `test` and `label` are masked, so that no punctuation in them is read as grammar."""

    number: int
    quotes: list[str] = field(default_factory=list)
    keyword: str = ""  # "if", "elif", "else" or none
    test: str = ""
    label: str = ""
    below: list["Line"] = field(default_factory=list)

    def plain(self, text: str) -> str:
        return _MASK.sub(lambda match: self.quotes[int(match[1])], text.strip())

    def mistake(self, message: str) -> ModelError:
        return ModelError(f"Line {self.number}: {message}" if self.number else message[0].upper() + message[1:])

    def shown(self, text: str) -> str:
        """A part of the line, for a message."""
        plain = self.plain(text)
        return repr(plain if len(plain) <= 60 else plain[:57] + "...")


@dataclass
class Outline:
    root: Line
    is_printed: bool = False  # it has our head, so its branches name the levels of the table that it was fitted on
    shares_blanks: bool = False
    directions: dict[str, int] = field(default_factory=dict)  # as `monotonic_cst`
    positive: str | None = None  # the class that they are about
    options: dict[str, Any] = field(default_factory=dict)  # what the head says about how to read the table
    inputs: list[tuple[Line, str, tuple[float, float, float]]] = field(default_factory=list)  # low, high and blank
    odds: tuple[Line, str, float, float] | None = None  # a class, and the odds above which it is predicted


def plain_number(text: str) -> float:
    """Of a text that matches NUMBER."""
    return float(text.replace(",", "").replace("−", "-"))


def masked(text: str, number: int = 0) -> Line:
    """A line whose `test` is the text with its quotes masked, its remark dropped and its spaces evened."""
    line = Line(number)

    def mask(match: re.Match[str]) -> str:
        if match[0][0] == "#":
            return ""
        if match[2] == "":
            raise line.mistake("a quotation mark is not closed.")
        try:
            line.quotes.append(match[3] if match[1] is None else json.loads(match[0], strict=False))
        except ValueError:
            line.quotes.append(match[1])  # a backslash that is no escape
        return f"\x00{len(line.quotes) - 1}\x00"

    if "\x00" in text:
        raise line.mistake("this is not text.")
    line.test = " ".join(_QUOTE_OR_REMARK.sub(mask, text).split())
    return line


def _statements(line: Line) -> list[Line]:
    """Keyword, test and label; `if a then b else c` is two statements."""
    statements = []
    for text in _ELSE.split(line.test):
        arrow = next((match for match in _ARROW.finditer(text) if match[1]), None)
        test, label = (text[: arrow.start()].strip(), text[arrow.end() :].strip()) if arrow else (text, "")
        keyword = ""
        if match := _KEYWORD.match(test):
            keyword = {"else if": "elif", "otherwise": "else"}.get(match[1].lower(), match[1].lower())
            test = test[match.end() :]
        if keyword == "else" and not label:
            test, label = "", test
        statements.append(Line(line.number, line.quotes, keyword, test, label))
    return statements


def _read_head(line: Line, outline: Outline) -> bool:
    """Take in a line of the printed head, if this is one."""
    subject, _, rest = line.test.partition(": ")
    if match := _HEAD.match(line.test):
        if match[1]:
            outline.is_printed, outline.options["task"] = True, match[1].lower()
    elif (match := _LOSS.fullmatch(line.test)) and match[2] in _CRITERIA:
        outline.options["criterion"] = _CRITERIA[match[2]]
        if match[1]:
            outline.options["exposure"] = line.plain(match[1])
    elif match := _MONOTONIC.fullmatch(line.test):
        outline.positive = match[1] and line.plain(match[1])
        outline.directions = {line.plain(name): 1 if way == "falls" else -1 for way, name in _WAY.findall(match[2])}
    elif match := _INPUT.fullmatch(line.test):
        low, high, blank = map(plain_number, match.groups()[1:])
        outline.inputs.append((line, line.plain(match[1]), (low, high, blank)))
    elif match := _ODDS.fullmatch(line.test):
        if match[2]:
            outline.odds = line, line.plain(match[1]), plain_number(match[2]), plain_number(match[3])
    elif line.test.startswith("In a formula, "):
        raise line.mistake("write this as: In a formula, age is kept within 18 to 90, and a blank counts as 40.")
    elif line.test.startswith("The prediction is ") and " where the " in line.test:
        raise line.mistake("write this as: The prediction is bad where the odds exceed 1 to 3, and otherwise good.")
    elif line.test == SHARED_BLANKS:
        outline.shares_blanks = True
    elif subject.startswith("Order of ") and rest:
        levels = [line.plain(level) for level in rest.split(",")]
        outline.options.setdefault("ordered", {})[line.plain(subject.removeprefix("Order of "))] = levels
    elif subject == "Categorical" and rest:
        outline.options.setdefault("categorical", []).extend(line.plain(name) for name in rest.split(","))
    else:
        return subject in (CEILING, SMALLER, *PROOF_TITLES) or line.test in _REMARKS
    return True


def _rows(text: str) -> list[str]:
    if not isinstance(text, str):
        raise ModelError(f"A written tree must be text, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS or text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_LINES:
        raise ModelError(f"A written tree may have {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters at most.")
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))


def outline_of(text: str, schema: Schema | None = None, *, head_only: bool = False) -> Outline:
    outline = Outline(Line(1))
    stack: list[tuple[int, Line]] = [(-1, outline.root)]  # the open lines, each with its indentation
    indents: dict[Line, int] = {}  # of the lines below each open one
    awaited: dict[str, Line] = {}
    in_head = True
    for number, row in enumerate(in_our_words(_rows(text), schema) if schema else _rows(text), 1):
        drawing = _DRAWING.match(row)
        assert drawing
        whole, indent = masked(row[drawing.end() :], number), len(drawing[0].expandtabs(4))
        if not whole.test or _WEKA.match(whole.test) or in_head and _read_head(whole, outline):
            continue
        if head_only:
            break
        for line in _statements(whole):
            if in_head and line.test.lower() == "all rows":
                outline.root.number, outline.root.quotes, outline.root.label = number, line.quotes, line.label
            elif _SUBTREE.fullmatch(line.test):
                if line.test not in awaited:
                    raise line.mistake(f"no branch above leads to {line.test}.")
                stack = [(-1, awaited.pop(line.test))]
            else:
                while stack[-1][0] >= indent:
                    stack.pop()
                parent = stack[-1][1]
                if indents.setdefault(parent, indent) != indent:
                    raise line.mistake(
                        f"its indentation matches neither line {parent.below[0].number} nor one above it."
                    )
                parent.below.append(line)
                stack.append((indent, line))
                if _SUBTREE.fullmatch(line.label):
                    if awaited.setdefault(line.label, line) is not line:
                        raise line.mistake(f"line {awaited[line.label].number} already leads to {line.label}.")
                    line.label = ""
            in_head = False
    for name, line in awaited.items():
        raise line.mistake(f"{name} is not written below.")
    if in_head and not head_only:
        raise ModelError("The text holds no tree. Write a line for each branch, such as: age <= 30 -> yes")
    return outline
