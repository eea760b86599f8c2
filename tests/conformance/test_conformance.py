"""Each conformance case as a test. Those in expected_failures.txt must fail."""

import pytest
import suite

NAMES = [name for area in suite.areas() for name in suite.cases(area)]
EXPECTED_FAILURES = suite.expected_failures()


@pytest.fixture(scope="module")
def worker():
    with suite.Worker("headrace") as worker:
        yield worker


@pytest.mark.parametrize("name", NAMES)
def test_case(worker, name):
    fault = suite.fault(name, worker.observe(name))
    if name not in EXPECTED_FAILURES:
        if fault:
            pytest.fail(fault, pytrace=False)
    elif fault:
        pytest.xfail(fault.splitlines()[-1])
    else:
        pytest.fail("It passes now: run `make drop-passing`", pytrace=False)


def test_cases_and_recordings_match_one_to_one():
    assert set(NAMES) == {name for area in suite.areas() for name in suite.recorded(area)}


def test_every_expected_failure_is_a_case():
    assert not EXPECTED_FAILURES - set(NAMES)


@pytest.mark.parametrize(
    ("body", "seconds", "error"),
    [
        ("os._exit(3)", suite.SECONDS_PER_CASE, "the process ended with status 3"),
        ("threading.Event().wait()", 0.5, "the process hung"),
    ],
)
def test_worker_survives(body, seconds, error, tmp_path, monkeypatch):
    (tmp_path / "broken.py").write_text(f"import os, threading\ndef Graph():\n    {body}\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with suite.Worker("broken", seconds=seconds) as worker:
        assert [worker.observe(name) for name in NAMES[:2]] == [{"error": error}] * 2
