"""What the user asks of a run, and the settings that this resolves to."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from leafsight.datasets.examples import Example
from leafsight.errors import UsageError
from leafsight.networks.baselines import IMAGENET_WEIGHTS, NO_WEIGHTS
from leafsight.networks.catalogue import check_network, has_pretrained_weights
from leafsight.networks.fused_mobilenet import FAMILY as MOBILE_FAMILY
from leafsight.support.progress import say
from leafsight.training.bundled_weights import BUNDLED_NETWORK, BUNDLED_WEIGHTS, share_learned
from leafsight.training.recipes import Recipe, recipe_named

RUN_FORMAT = 2
NO_FREEZE = "none"
_MOST_ALREADY_LEARNED = 0.05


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
    named = weights not in (NO_WEIGHTS, IMAGENET_WEIGHTS, BUNDLED_WEIGHTS)
    return Path(weights) if weights and named and Path(weights).is_dir() else None


def resolve_settings(data: Path, options: Options, run_format: int = RUN_FORMAT) -> RunSettings:
    if options.epochs is not None and options.minutes is not None:
        raise UsageError("Give --epochs or --minutes, not both.")
    network = options.network or _default_network(options)
    recipe = _recipe(network, options)
    weights = options.weights or _default_weights(network, recipe)
    if weights == BUNDLED_WEIGHTS and network != BUNDLED_NETWORK:
        raise UsageError(f"The bundled weights are those of {BUNDLED_NETWORK}, not of {network}.")
    taken_over = earlier_run(weights) or weights == BUNDLED_WEIGHTS
    check_network(network, NO_WEIGHTS if taken_over else weights)
    usual_freeze = recipe.freeze if network in MOBILE_FAMILY and weights != NO_WEIGHTS else None
    return RunSettings(
        format_version=run_format,
        data=str(data),
        network=network,
        weights=weights,
        freeze=options.freeze or usual_freeze,
        recipe=recipe,
        minutes=options.minutes,
        seed=options.seed or 0,
        unknown=options.unknown,
        teacher=options.teacher,
    )


def _default_network(options: Options) -> str:
    from_scratch = options.recipe and not recipe_named(options.recipe).pretrained
    return "model-lite" if from_scratch or options.weights == NO_WEIGHTS else BUNDLED_NETWORK


def _recipe(network: str, options: Options) -> Recipe:
    pretrained = has_pretrained_weights(network) and options.weights != NO_WEIGHTS
    pretrained |= earlier_run(options.weights) is not None
    usual = "transfer" if network in MOBILE_FAMILY else "finetune"
    recipe = recipe_named(options.recipe or (usual if pretrained else "scratch"))
    if recipe.last_layer_only and (options.epochs or options.minutes or options.teacher):
        raise UsageError("The probe recipe is one pass: it takes no budget and no teacher.")
    if options.size:
        recipe = recipe.at_size(options.size)
    return recipe.model_copy(update={"epochs": options.epochs or recipe.epochs})


def _default_weights(network: str, recipe: Recipe) -> str:
    if not recipe.pretrained:
        return NO_WEIGHTS
    fits = network == BUNDLED_NETWORK and not recipe.from_imagenet
    return BUNDLED_WEIGHTS if fits else IMAGENET_WEIGHTS


def with_scorable_start(settings: RunSettings, examples: list[Example]) -> RunSettings:
    """Photos that the bundled model learned from cannot score a model that starts from it."""
    if settings.weights != BUNDLED_WEIGHTS or share_learned(examples) <= _MOST_ALREADY_LEARNED:
        return settings
    say("Starting from ImageNet weights: the bundled model learned from some of these photos.")
    return settings.model_copy(update={"weights": IMAGENET_WEIGHTS})


def check_same_options(stored: RunSettings, options: Options) -> None:
    for name, started in vars(stored.as_options()).items():
        asked = getattr(options, name)
        if asked is not None and asked != started:
            was = f"with --{name} {started}" if started is not None else f"without --{name}"
            raise UsageError(
                f"This run was started {was}, and cannot go on with --{name} {asked}. "
                "Leave the option out, or start a run in another folder."
            )
