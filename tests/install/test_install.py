"""Tamis installed outside the checkout, as users install it."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
# Python's own hook, so that any attempt to reach the network fails the command.
NO_NETWORK = """
import importlib.util, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"tried the network: {arguments}")
sys.addaudithook(refuse)
assert importlib.util.find_spec("torch") is None
from tamis.cli.main import main
main()
"""

pytestmark = pytest.mark.skipif(not UV, reason="uv is missing: run the tests with `make test`")


def wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    (built,) = folder.glob("*.whl")
    with zipfile.ZipFile(built) as archive:
        model = [entry.file_size for entry in archive.infolist() if "/models/default/" in entry.filename]
    assert 10e6 < sum(model) <= 35e6
    return built


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_label_works_with_no_download_and_no_torch(source, tmp_path):
    environment = tmp_path / "environment"
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", environment, source(tmp_path)], check=True)
    item = '{"id": 1, "text": "Thank you, what a wonderful article!"}'
    options = {"input": item, "text": True, "capture_output": True, "cwd": tmp_path}

    labelled = subprocess.run([environment / "bin" / "python", "-c", NO_NETWORK, "label", "-"], **options)
    assert labelled.returncode == 0, labelled.stderr
    assert json.loads(labelled.stdout)["tasks"]["sentiment"]["label"] == "positive"

    shown = subprocess.run([environment / "bin" / "tamis", "--version"], **options)
    assert shown.stdout == f"tamis {version('tamis')}\n"

    refused = subprocess.run([environment / "bin" / "tamis", "train", "-", "--out", "model"], **options)
    assert refused.returncode == 2 and 'pip install ".[train]"' in refused.stderr
