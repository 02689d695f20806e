"""Store a tiny run as the installed leafsight makes it: python make_fixture.py FOLDER.

FOLDER gets the run twice, stopped and finished, and the finished model's answers. Only the command
line is used, so that this works with every release.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PHOTOS = Path(__file__).parent / "photos"
LEAFSIGHT = [sys.executable, "-m", "leafsight"]
KEPT = ("settings.json", "split.csv", "metrics.csv", "checkpoint.pt", "scores.json", "model.onnx")


def keep(run, folder):
    folder.mkdir(parents=True)
    for file in (run / name for name in KEPT if (run / name).exists()):
        shutil.copy(file, folder)


with tempfile.TemporaryDirectory() as work:
    out, run = Path(sys.argv[1]), Path(work, "run")
    shutil.copytree(PHOTOS, Path(work, "photos"))
    train = [*LEAFSIGHT, "train", "photos", "--out", "run", "--network", "model-lite"]
    train += ["--epochs", "12", "--size", "64"]
    with subprocess.Popen(train, cwd=work, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Epoch 10:"))
        process.kill()
    keep(run, out / "stopped")
    subprocess.run([*train, "--resume"], cwd=work, check=True)
    keep(run, out / "finished")
    diagnose = [*LEAFSIGHT, "diagnose", "photos", "--model", "run", "--format", "json"]
    lines = subprocess.check_output(diagnose, cwd=work).splitlines()
    fields = ("path", "status", "label", "confidence")
    answers = [json.dumps({name: json.loads(line)[name] for name in fields}) for line in lines]
    (out / "answers.jsonl").write_text("\n".join(answers) + "\n")
