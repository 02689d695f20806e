#!/usr/bin/env bash
# Makes OUT/teaching-start: a model like `crops` that has never seen seven crops and three places,
# for benchmarks/teaching.py. It needs the files that crops.sh leaves in OUT.
#   scripts/teaching_start.sh OUT
set -euo pipefail
out=$1 here="$(dirname "$0")"
python "$here/subset.py" "$out/heads.csv" --without sugarcane cotton groundnut bean coffee mango \
    citrus pld sylhet makerere > "$out/teaching-start.csv"
leafsight holdout "$out/teaching-start.csv" --out "$out/teaching-start" --cache "$out/cache" \
    --backbone "$out/first.onnx" --backbone tf_efficientnetv2_s.in21k
