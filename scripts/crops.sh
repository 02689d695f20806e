#!/usr/bin/env bash
# Makes the bundled models `crops` and `crops-small`. Run again, it goes on where it stopped.
#   scripts/crops.sh FOLDER_OF_LISTS OUT
set -euo pipefail
lists=$1 out=$2 here="$(dirname "$0")"
mkdir -p "$out"

# The start is the default model of release 0.3.0, which learned from crops.csv. That commit's
# recipes/crops.sh makes it.
for kind in onnx safetensors; do
    git -C "$here" show "f5d7441:src/leafsight/diagnosis/bundled/crops.$kind" > "$out/first.$kind"
done
leafsight train "$lists/world.csv" --unknown "$lists/world_unknown.csv" --out "$out/lesions" \
    --resume --cache "$out/cache" --recipe world --weights "$out/first.onnx"

# That network has seen every source. To leave one out, another must stand in for it: the start,
# or for the two sources that the start has seen too, this one.
python "$here/subset.py" "$lists/world.csv" --without plantdoc atldsd test > "$out/fold.csv"
python "$here/subset.py" "$lists/world_unknown.csv" --without plantdoc test > "$out/fold-unknown.csv"
leafsight train "$out/fold.csv" --unknown "$out/fold-unknown.csv" --out "$out/lesions-fold" \
    --resume --cache "$out/cache" --recipe world --weights imagenet --freeze stem --epochs 2

python "$here/subset.py" "$lists/world.csv" "$lists/world_unknown.csv" --without test \
    --most 64 plantvillage=56 plantpathology=280 plantdoc=200 background=160 > "$out/heads.csv"
holdout() {
    local name=$1
    shift
    [ -e "$out/$name/model.onnx" ] || leafsight holdout "$out/heads.csv" --out "$out/$name" \
        --cache "$out/cache" --stand-in "$out/first.onnx" --stand-in "$out/lesions-fold" \
        --backbone "$out/lesions" "$@"
}
holdout crops-small --no-closer-look
holdout crops --backbone tf_efficientnetv2_s.in21k

python "$here/bundle.py" "$out/crops-small" crops-small
python "$here/bundle.py" "$out/crops" crops --weights "$out/lesions"
