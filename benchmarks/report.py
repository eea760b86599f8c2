"""Turns the file from `run.py --json` into the table and the chart of docs/performance.md."""

import argparse
import json
import math
from pathlib import Path

from engines import ENGINES
from products import MOSTLY_PRODUCTS, multiply_adds
from run import can_judge, ratios

WIDTH, LEFT, RIGHT, TOP, ROW = 780, 144, 184, 64, 26
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 16px; font-weight: 600 } .ratio { font-weight: 600 } .faint { fill: #59636e }
.ahead { fill: #0969da } .behind { fill: #bc4c00 } line { stroke: #d1d9e0 } .par { stroke: #1f2328 }
"""


def figure(number):
    """Three significant digits, or all those of a whole number that has more."""
    return f"{number:,.{max(0, 2 - math.floor(math.log10(number)))}f}"


def table(workloads, scale, peak):
    engines = [e for e in ENGINES if any(e in results for results in workloads.values())]
    head = ["µs per step", *engines, "Over TensorFlow", "Over fastest", "Memory"]
    head += ["Of peak"] * bool(peak)
    lines = ["| " + " | ".join(head) + " |", "|---|" + "--:|" * (len(head) - 1)]
    for name, results in workloads.items():
        best = min(result["seconds"] for result in results.values())
        cells = [name]
        for engine in engines:
            seconds = results[engine]["seconds"] if engine in results else None
            text = figure(seconds * 1e6) if seconds else ""
            cells.append(f"**{text}**" if seconds == best else text)
        over_tensorflow, over_fastest, memory = ratios(results)
        cells += [f"{figure(over_tensorflow)}x", f"{figure(over_fastest)}x", f"{memory:.2f}x"]
        if peak and name in MOSTLY_PRODUCTS:
            rate = 2 * multiply_adds(name, scale) / results["headrace"]["seconds"]
            cells.append(f"{rate / (peak * 1e9):.0%}")
        lines.append("| " + " | ".join(cells + [""] * (len(head) - len(cells))) + " |")
    return "\n".join(lines)


def chart(workloads):
    """Bars that start from a tie, on a log scale, so that half and twice are equally long."""
    speedups = {name: ratios(results)[1] for name, results in workloads.items()}
    low = min(0, math.floor(math.log2(min(speedups.values()))))
    high = max(1, math.ceil(math.log2(max(speedups.values()))))
    bottom = TOP + ROW * len(speedups)

    def x(ratio):
        return round(LEFT + (math.log2(ratio) - low) / (high - low) * (WIDTH - LEFT - RIGHT), 1)

    def text(left, y, words, style="", anchor="start"):
        return f'<text x="{left}" y="{y}" class="{style}" text-anchor="{anchor}">{words}</text>'

    def rule(ratio, style=""):
        return f'<line x1="{x(ratio)}" x2="{x(ratio)}" y1="{TOP}" y2="{bottom}" class="{style}"/>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 32}">',
        f'<style>{STYLE}</style><rect width="100%" height="100%" rx="6" fill="#fff"/>',
        text(16, 28, "Speed-up of headrace over the fastest peer", "title"),
        text(16, 48, "On a log scale. Bars to the right of 1x are wins.", "faint"),
    ]
    for ratio in (2**power for power in range(low, high + 1)):
        parts += [rule(ratio), text(x(ratio), bottom + 18, f"{ratio:g}x", "faint", "middle")]
    for row, name in enumerate(sorted(speedups, key=speedups.get, reverse=True)):
        ratio, y = speedups[name], TOP + ROW * row
        peers = {e: r["seconds"] for e, r in workloads[name].items() if e != "headrace"}
        start, end = sorted([x(1), x(ratio)])
        parts += [
            text(LEFT - 10, y + 17, name, anchor="end"),
            f'<rect x="{start}" y="{y + 4}" width="{end - start:.1f}" height="{ROW - 8}" '
            f'class="{"ahead" if ratio >= 1 else "behind"}"/>',
            text(WIDTH - RIGHT + 54, y + 17, f"{ratio:.2f}x", "ratio", "end"),
            text(WIDTH - RIGHT + 62, y + 17, "vs " + min(peers, key=peers.get), "faint"),
        ]
    return "\n".join([*parts, rule(1, "par"), "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--peak", type=float, metavar="GFLOPS", help="of all cores, in float32")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="where to write the SVG")
    options = parser.parse_args()
    record = json.loads(options.results.read_text())
    workloads = record["workloads"]
    for name, results in workloads.items():
        if not all(results.values()) or not can_judge(results):
            parser.error(f"{name} takes headrace and a TensorFlow, and no engine that failed")
    print(table(workloads, record["scale"], options.peak))
    if options.chart:
        options.chart.write_text(chart(workloads))


if __name__ == "__main__":
    main()
