"""Checks a module against behaviour recorded from TensorFlow 1.15.5. See README.md."""

import argparse
import collections
import fnmatch
import gzip
import json
import subprocess
import sys

import suite


def record(outcomes):
    by_area = collections.defaultdict(dict)
    for name, outcome in outcomes.items():
        if "value" in outcome:
            by_area[suite.area_of(name)][name] = outcome["value"]
    for area, kept in by_area.items():
        with gzip.GzipFile(suite.recording_path(area), "wb", mtime=0) as file:
            file.write(json.dumps(kept, sort_keys=True).encode())


def report(faults, options):
    """Prints the failures, and a score for each area."""
    score = collections.defaultdict(list)
    for name, fault in faults.items():
        score[suite.area_of(name)].append(fault is None)
        if fault and not options.quiet:
            print(f"FAIL {name}: {fault if options.verbose else fault.splitlines()[-1][:200]}")
    for area, results in score.items():
        print(f"{area:24} {sum(results):4} / {len(results)}")
    passed = sum(fault is None for fault in faults.values())
    print(f"conformance: {passed} passed, {len(faults) - passed} failed")


def drop_passing(faults):
    listed = suite.expected_failures()
    kept = listed - {name for name, fault in faults.items() if fault is None}
    suite.EXPECTED_FAILURES.write_text("".join(f"{name}\n" for name in sorted(kept)))
    print(f"expected failures: {len(listed) - len(kept)} dropped, {len(kept)} left")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", help="files in cases/, without .py; globs work")
    parser.add_argument("-k", default="", help="only cases whose name contains this")
    parser.add_argument("-v", "--verbose", action="store_true", help="show tracebacks and output")
    parser.add_argument("-q", "--quiet", action="store_true", help="show only the scores")
    parser.add_argument("--module", default="headrace", help="the module under test")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--record", action="store_true", help="rewrite expected/ from --module")
    action.add_argument(
        "--drop-passing", action="store_true", help="take what passes off expected_failures.txt"
    )
    options = parser.parse_args()
    if options.record and options.k:
        parser.error("--record takes whole areas, not -k")
    if options.module == "headrace" and options.record:
        parser.error("--record needs TensorFlow: pass --module tensorflow")
    if options.module != "headrace" and options.drop_passing:
        parser.error("--drop-passing is for headrace alone")
    patterns = options.areas or ["*"]
    areas = [a for a in suite.areas() if any(fnmatch.fnmatch(a, p) for p in patterns)]
    names = [name for area in areas for name in suite.cases(area) if options.k in name]
    if not names:
        parser.error("no case matches")
    output = None if options.verbose else subprocess.DEVNULL
    if subprocess.call([sys.executable, "-c", f"import {options.module}"], stderr=output):
        parser.error(f"cannot import {options.module}")

    with suite.Worker(options.module, output) as worker:
        outcomes = {name: worker.observe(name) for name in names}
    if options.record:
        record(outcomes)
    faults = {name: suite.fault(name, outcome) for name, outcome in outcomes.items()}
    report(faults, options)
    if options.drop_passing:
        drop_passing(faults)
        return 0
    return 1 if any(faults.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
