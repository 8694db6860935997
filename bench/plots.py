"""Draws figures against size with gnuplot."""
import subprocess
from pathlib import Path

COLOURS = {"Weft": "#d62728", "Open MPI": "#1f77b4", "MPICH": "#2ca02c", "Intel MPI": "#9467bd"}
Curves = dict[str, dict[int, float]]  # By implementation and size.


def commands(title: str, curves: Curves) -> list[str]:
    lines = ", ".join(f"'-' title '{name}' with lines lw {3 if name == 'Weft' else 1.5} lc rgb '{COLOURS[name]}'"
                      for name in curves)
    data = [line for points in curves.values() for line in [*(f"{x} {y}" for x, y in sorted(points.items())), "e"]]
    return [f"set title '{title}'", f"plot {lines}", *data]


def draw(path: Path, panels: dict[str, Curves]) -> None:
    """Two panels to a row. Each shows Weft's time over an implementation's, so higher is faster."""
    rows = (len(panels) + 1) // 2
    script = [f"set terminal svg size 960,{300 * rows} background 'white' font 'sans,13'", "set key outside below",
              "set logscale xy 2", "set format x '%.0b %BB'", "set xtics 32", "set format y '%g'", "set grid",
              "set ylabel 'speed, where Weft is 1'", "set yrange [0.03125:2]", "set autoscale xfix",
              f"set multiplot layout {rows},2"]
    for title, curves in panels.items():
        ours = curves["Weft"]
        script += commands(title, {name: {size: ours[size] / figure for size, figure in points.items() if size in ours}
                                   for name, points in curves.items() if points})
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as picture:
        subprocess.run(["gnuplot"], input="\n".join(script), text=True, stdout=picture, check=True)
