"""Markdown tables, printed a row at a time so that a long run shows progress."""


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def number(value: float, unit: str = "") -> str:
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}") + unit


def rate(per_second: float) -> str:
    return number(per_second / 1e6, " M") if per_second >= 1e5 else number(per_second)


def megabytes(size: float) -> str:
    return number(size / 1e6, " MB")


def targets() -> None:
    print()
    row("Figure", "Measured", "Target", "Met")
    print("|---|---|---|---|")


def at_least(name: str, value: float, target: float, unit: str = "x") -> None:
    row(name, number(value, unit), f"at least {number(target, unit)}", "yes" if value >= target else "**no**")


def at_most(name: str, value: float, target: float, unit: str = "x") -> None:
    row(name, number(value, unit), f"at most {number(target, unit)}", "yes" if value <= target else "**no**")
