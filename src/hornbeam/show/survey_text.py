"""How a table is read, as text."""

from hornbeam.data.names import counted
from hornbeam.data.schema import Column
from hornbeam.data.survey import Finding, Survey
from hornbeam.tree.wording import quoted, value_text

_SHOWN_LEVELS = 4
_LONGEST_LEVEL = 30


def _kind(column: Column) -> str:
    notation = {"point": "", "comma": "decimal comma"}.get(column.notation, column.notation.replace("-", " "))
    unit = "% as a share of 1" if column.shares else column.unit
    details = ", ".join(filter(None, [unit, notation, "UTC" if column.zoned else ""]))
    return f"{column.kind} ({details})" if details else column.kind


def _blanks(finding: Finding) -> str:
    markers = ", ".join(dict.fromkeys(filter(None, map(str.strip, finding.column.blank_spellings))))
    return f"{finding.blanks:,}" + (f" ({markers})" if markers else "")


def _values(finding: Finding) -> str:
    column, counts = finding.column, finding.level_counts
    if not counts:
        return " to ".join(value_text(column, value) for value in finding.extremes)
    order = range(len(counts)) if column.kind == "ordered" else sorted(range(len(counts)), key=lambda at: -counts[at])
    shown = [f"{quoted(_cut(column.levels[at]))} ({counts[at]:,})" for at in order[:_SHOWN_LEVELS]]
    return f"{counted(len(counts), 'level')}: {', '.join(shown + ['...'] * (len(counts) > len(shown)))}"


def _cut(level: str) -> str:
    return level if len(level) <= _LONGEST_LEVEL else level[: _LONGEST_LEVEL - 3] + "..."


def survey_text(survey: Survey) -> str:
    rows = [("column", "read as", "blanks", "values")]
    for finding in survey.findings:
        column = finding.column
        if finding.problem:
            rows.append((quoted(column.name), "refused", "", finding.problem))
        else:
            rows.append((quoted(column.name), _kind(column), _blanks(finding), _values(finding)))
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)][:-1] + [0]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([f"{counted(survey.n_rows, 'row')}, {counted(len(survey.findings), 'column')}", "", *lines])
