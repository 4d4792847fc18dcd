"""Whole commands, from start to report, beside the last release's, which git supplies."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from archives import unpack
from benchmarks.timing import TINY, row

ROOT = Path(__file__).parents[2]
RELEASE = "a8470a2"  # 0.1.1
OURS = ROOT / "lib" / "partwhole" / "stored" / "transformers" / "tp-0"  # both get these weights
CELL = ["network", "set", "layer", "head", "position", "target"]
# A new process starts with its parent's peak memory, so a small parent runs each command.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def released_package(folder):
    """The folder to import that release from. None in a clone that lacks its history."""
    archive = subprocess.run(["git", "archive", RELEASE, "lib"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return None
    unpack(archive.stdout, folder)
    return folder / "lib"


def timed(package, options, out):
    """A command's seconds, its peak memory in MB, and its correlations below the last layer."""
    command = [sys.executable, "-m", "partwhole", "run", "arithmetic", *options, "--out", out]
    environment = os.environ | {"PYTHONPATH": str(package)}
    watched = [sys.executable, "-c", WATCHER, *command]
    seconds, kilobytes = map(float, subprocess.check_output(watched, env=environment).split())

    # That release read a pretrained model's last layer after the final norm.
    table = pd.read_csv(out / "results.csv").query("network == 'trained' and layer < layer.max()")
    return seconds, kilobytes / 1e3, table.set_index(CELL).r.sort_index()


def commands():
    cases = {"`run arithmetic`": ["--model", OURS]}
    if TINY:
        cases["`run arithmetic`"] += ["--problems", ROOT / "examples" / "problems.txt"]
    else:
        cases["`run arithmetic`, SmolLM2-135M"] = ["--model", "HuggingFaceTB/SmolLM2-135M"]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        release = released_package(folder)
        for number, (label, options) in enumerate(cases.items()):
            seconds, memory, r = timed(ROOT / "lib", options, folder / f"now{number}")
            if release is None:
                row(label, seconds, {}, f"{memory:.0f} MB")
                continue
            before, memory_before, r_before = timed(release, options, folder / f"then{number}")
            gap = (r - r_before).abs().dropna()
            assert len(gap) > 100 and np.quantile(gap, 0.99) < 0.01
            row(label, seconds, {"release 0.1.1": before}, f"{memory:.0f} / {memory_before:.0f} MB")
