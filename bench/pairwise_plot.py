"""Draws the README's plot from the table of pairwise reductions in docs/speed.md."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def first_table(section: str) -> list[dict[str, str]]:
    text = (DOCS / "speed.md").read_text().partition(f"## {section}\n")[2]
    lines = text[text.index("|") :].partition("\n\n")[0].splitlines()
    head, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(head, row, strict=True)) for row in rows]


def with_powers(text: str) -> str:
    first, *rest = text.split("^")
    return first + "".join(part[0].translate(SUPERSCRIPTS) + part[1:] for part in rest)


def main() -> None:
    rows = first_table("Pairwise reductions")[::-1]
    labels = [f"{row['Work']}, {with_powers(row['Points'])}, D={row['D']}" for row in rows]
    gains = [float(row["Times as fast"]) for row in rows]
    figure, axes = plt.subplots(figsize=(7.5, 4.4), layout="constrained")
    bars = axes.barh(labels, [gain - 1 for gain in gains], left=1, color="#3274a1")
    axes.bar_label(bars, [row["Times as fast"] for row in rows], padding=3)
    axes.set(
        xscale="log",
        xlim=(1, 2 * max(gains)),
        xlabel="Times as fast as KeOps at its best",
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "pictures" / "pairwise_speed.png", dpi=90)


if __name__ == "__main__":
    main()
