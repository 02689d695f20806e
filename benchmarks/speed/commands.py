"""Each command of the plain install, once on a small job and once on a large one."""

from processes import cost_of

from leafsight.support.text import csv_line, text_table

COUNTS = (20, 200)
OUT = "out"


def time_commands(photos):
    rows = [("", *(f"{count} photos" for count in COUNTS))]
    phone, leaves = (
        [photos.linked(kind, count) for count in COUNTS] for kind in (photos.phone, [photos.leaf])
    )
    labelled = [_labelled(photos, count) for count in COUNTS]
    for inputs, command, *options in (
        (phone, "diagnose"),
        (phone, "diagnose", "--heatmaps", OUT),
        (phone, "diagnose", "--report", f"{OUT}.html"),
        (phone, "survey", "--out", OUT),
        (phone, "suggest"),
        (leaves, "severity"),
        (leaves, "severity", "--masks", OUT),
        (leaves, "survey", "--out", OUT, "--severity"),
        (labelled, "teach", "--out", f"{OUT}.onnx", "--force"),
        (labelled, "evaluate", "--split", "all"),
    ):
        costs = (cost_of(command, data, *options) for data in inputs)
        rows.append((" ".join((command, *options)), *costs))
    print(f"Commands, with the default model; once each\n{text_table(rows)}\n", flush=True)


def _labelled(photos, count):
    chosen = [e for e in photos.examples if (e.source, e.split) == ("plantpathology", "test")]
    rows = [("path", "label"), *((example.path, example.label) for example in chosen[:count])]
    (file := photos.folder / f"labelled{count}.csv").write_text("".join(map(csv_line, rows)))
    return file
