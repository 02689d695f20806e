#!/usr/bin/env bash
# Makes the bundled severity model, and the two runs that show how it does on a crop that it has
# never seen. Run again, it goes on where it stopped.
#   scripts/severity.sh FOLDER_OF_LISTS OUT
set -euo pipefail
lists=$1 out=$2 here="$(dirname "$0")"
mkdir -p "$out"

# Blueberry and raspberry stay unseen, as a check on healthy leaves.
python "$here/subset.py" "$lists/world.csv" "$lists/world_unknown.csv" --only train --most 200 \
    --without coffee potato other___blueberry other___raspberry > "$out/unmasked.csv"

train() {
    leafsight train "$1" --unmasked "$out/unmasked.csv" --out "$out/$2" --epochs "$3" --resume
}
train "$lists/masks.csv" all 40
cp "$out/all/model.onnx" "$here/../src/leafsight/segmentation/severity.onnx"
for source in potato bracol; do
    grep -v ",$source," "$lists/masks.csv" | sed "s|masks/|$(cd "$lists" && pwd)/&|g" \
        > "$out/without-$source.csv"
    train "$out/without-$source.csv" "without-$source" 16
done
