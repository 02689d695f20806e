#!/usr/bin/env bash
# The bundled model `crops`, and the two short runs in its model card.
#   scripts/crops.sh FOLDER_OF_LISTS OUT [crops|left-out]
set -euo pipefail
lists=$1 out=$2 subset="$(dirname "$0")/subset.py"
mkdir -p "$out"

case ${3:-crops} in
crops)
    python "$subset" "$lists/crops.csv" "$lists/unknown.csv" --only plantdoc --without test > "$out/plantdoc.csv"
    ACCELERATE_MIXED_PRECISION=bf16 leafsight train "$out/plantdoc.csv" --out "$out/teacher" --resume \
        --network vit_small_patch14_dinov2.lvd142m --recipe probe
    leafsight train "$lists/crops.csv" --unknown "$lists/unknown.csv" --out "$out/first" --resume \
        --network mobilenet-plain --recipe crops --teacher "$out/teacher"
    leafsight train "$lists/crops.csv" --unknown "$lists/unknown.csv" --out "$out/crops" --resume \
        --weights "$out/first" --recipe crops-polish --teacher "$out/teacher"
    ;;
left-out)
    python "$subset" "$lists/crops.csv" > "$out/fewer-classes.csv" --without grape pepper strawberry \
        apple___powdery_mildew apple___mosaic corn___common_rust tomato___septoria_leaf_spot
    python "$subset" "$lists/unknown.csv" > "$out/fewer-classes-unknown.csv"
    python "$subset" "$lists/crops.csv" --without plantdoc > "$out/no-plantdoc.csv"
    python "$subset" "$lists/unknown.csv" --without plantdoc > "$out/no-plantdoc-unknown.csv"
    for run in fewer-classes no-plantdoc; do
        leafsight train "$out/$run.csv" --unknown "$out/$run-unknown.csv" --out "$out/$run" --resume \
            --network mobilenet-plain --recipe crops --epochs 1
    done
    python "$(dirname "$0")/../benchmarks/left_out.py" "$lists/crops.csv" --model "$out/fewer-classes"
    leafsight evaluate "$lists/crops.csv" --model "$out/no-plantdoc"
    ;;
*)
    echo "The third argument is crops or left-out." >&2
    exit 2
    ;;
esac
