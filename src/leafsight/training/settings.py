"""What the user asks of a run, and the settings that this resolves to."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from leafsight.errors import UsageError
from leafsight.networks.baselines import IMAGENET_WEIGHTS, NO_WEIGHTS
from leafsight.networks.catalogue import check_network, has_pretrained_weights
from leafsight.training.recipes import Recipe, recipe_named

RUN_FORMAT = 1
DEFAULT_NETWORK = "model-lite"


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the defaults or, on resuming, to the run."""

    network: str | None = None
    recipe: str | None = None
    epochs: int | None = None
    minutes: float | None = None
    seed: int | None = None
    weights: str | None = None
    freeze: str | None = None
    size: int | None = None
    unknown: str | None = None
    teacher: str | None = None


class RunSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = RUN_FORMAT
    data: str
    network: str
    weights: str
    freeze: str | None
    recipe: Recipe
    minutes: float | None  # Where set, it ends the run in place of the recipe's epochs.
    seed: int
    unknown: str | None = None
    teacher: str | None = None
    # Known once the data is read.
    labels: list[str] = []
    data_digest: str = ""

    def as_options(self) -> Options:
        return Options(
            network=self.network,
            recipe=self.recipe.name,
            epochs=None if self.minutes else self.recipe.epochs,
            minutes=self.minutes,
            seed=self.seed,
            weights=self.weights,
            freeze=self.freeze,
            size=self.recipe.framing.size,
            unknown=self.unknown,
            teacher=self.teacher,
        )


def earlier_run(weights: str | None) -> Path | None:
    """The run folder that --weights names, if it names one."""
    named = weights not in (NO_WEIGHTS, IMAGENET_WEIGHTS)
    return Path(weights) if weights and named and Path(weights).is_dir() else None


def resolve_settings(data: Path, options: Options) -> RunSettings:
    if options.epochs is not None and options.minutes is not None:
        raise UsageError("Give --epochs or --minutes, not both.")
    network = options.network or DEFAULT_NETWORK
    pretrained = has_pretrained_weights(network) and options.weights != NO_WEIGHTS
    pretrained |= earlier_run(options.weights) is not None
    recipe = recipe_named(options.recipe or ("finetune" if pretrained else "scratch"))
    if options.size:
        recipe = recipe.at_size(options.size)
    if options.epochs:
        recipe = recipe.model_copy(update={"epochs": options.epochs})
    weights = options.weights or (IMAGENET_WEIGHTS if recipe.pretrained else NO_WEIGHTS)
    check_network(network, NO_WEIGHTS if earlier_run(weights) else weights)
    return RunSettings(
        data=str(data),
        network=network,
        weights=weights,
        freeze=options.freeze,
        recipe=recipe,
        minutes=options.minutes,
        seed=options.seed or 0,
        unknown=options.unknown,
        teacher=options.teacher,
    )


def check_same_options(stored: RunSettings, options: Options) -> None:
    for name, started in vars(stored.as_options()).items():
        asked = getattr(options, name)
        if asked is not None and asked != started:
            was = f"with --{name} {started}" if started is not None else f"without --{name}"
            raise UsageError(
                f"This run was started {was}, and cannot go on with --{name} {asked}. "
                "Leave the option out, or start a run in another folder."
            )
