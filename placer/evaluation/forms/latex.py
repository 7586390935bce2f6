"""The report's tables for a paper. They need the booktabs package."""

from placer.evaluation.comparison import Table
from placer.evaluation.findings import Findings
from placer.evaluation.forms import layout

_ESCAPES = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        # After a row's \\, a bare [ or * would be read as its argument.
        **{letter: f"{{{letter}}}" for letter in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "±": r"$\pm$",
        "α": r"$\alpha$",
        "β": r"$\beta$",
        "γ": r"$\gamma$",
        "λ": r"$\lambda$",
        "μ": r"$\mu$",
    }
)


def render(report: Findings) -> str:
    settings = [f"{name}: {pairs}" for name, pairs in layout.settings(report).items()]
    about = [report.title, layout.provenance(report), layout.verdict(report)]
    about = [*filter(None, about), *report.remarks(), *settings]
    # TeX reads ^^M as the end of a line, even in a comment.
    comments = [f"% {layout.printable(line).replace('^', ' ')}" for line in about]
    summary = " ".join(layout.summary(report))
    tables = (_table(table, summary) for table in report.tables)
    return "\n\n".join(["\n".join([*comments, r"% \usepackage{booktabs}"]), *tables]) + "\n"


def _table(table: Table, summary: str) -> str:
    headings = layout.headings(table)
    caption = f"{layout.caption(table)}. {summary} {layout.meanings(table)}".strip()
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        rf"\caption{{{_text(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}",
        r"\toprule",
        _line([_text(heading) for heading in headings]),
        r"\midrule",
    ]
    for row in table.rows:
        cells = layout.cells(table, row)
        lines.append(_line([_value(cell) for cell in cells]))
        if any(cell.interval for cell in cells):
            lines.append(_line([c.interval and rf"{{\tiny {_text(c.interval)}}}" for c in cells]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table*}"])


def _value(cell: layout.Cell) -> str:
    text = rf"\textbf{{{_text(cell.value)}}}" if cell.is_best else _text(cell.value)
    return text + "$^{*}$" * cell.is_significant


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    return layout.printable(text).translate(_ESCAPES)
