"""Runs a command without the developer's settings of phasm."""

import os
import subprocess

ENVIRONMENT = {key: os.environ[key] for key in os.environ if not key.startswith("PHASM_")}


def run(folder, *words, status=0, **settings):
    done = subprocess.run(
        [str(word) for word in words],
        cwd=folder,
        env={**ENVIRONMENT, **settings},
        capture_output=True,
        text=True,
        check=False,
    )
    if status is not None and done.returncode != status:
        raise AssertionError(f"{words}: status {done.returncode}\n{done.stderr}")
    return done
