import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def headrace(tmp_path):
    """Runs the command in a new folder, which holds `program` as program.py."""

    def run(*arguments, program="", under=(), **variables):
        (tmp_path / "program.py").write_text(textwrap.dedent(program).lstrip("\n"))
        return subprocess.run(
            [*under, sys.executable, "-m", "headrace", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )

    return run
