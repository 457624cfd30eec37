"""One round of training, from a recipe to a verdict."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from kibun.errors import KibunError
from kibun.ingest.files import ReadOptions
from kibun.labeling.labelled import Labelled
from kibun.learning import gate
from kibun.learning.material import Material
from kibun.learning.own import Own
from kibun.learning.recipe import ACTIVE, Recipe
from kibun.models import registry
from kibun.models.bundle import publish
from kibun.models.card import STARTER_FOLDER
from kibun.models.scorer import Scorer
from kibun.settings import Settings
from kibun.store.database import Database


@dataclass(frozen=True)
class Round:
    recipe: Recipe
    recipe_folder: Path
    settings: Settings
    files: Sequence[Path]
    reading: ReadOptions

    @property
    def inherits(self) -> bool:
        return self.recipe.teacher.encoder == ACTIVE

    def run(self, database: Database, *, only_if_new: bool = False) -> str:
        """Train, judge and publish a candidate, activate it if it passes, and return a report."""
        own = Own.gather(database, self.files, self.reading)
        if self.inherits and not (own.training or own.emoji_posts or self.recipe.emoji.files):
            return "Nothing to learn from yet. Collect posts with emoji, correct some labels, or give --data FILE."
        if only_if_new and own.digest() in (entry.card.lessons for entry in registry.list_models(database)):
            return "Nothing is new since the last round."
        active = self._active(database)
        with tempfile.TemporaryDirectory(prefix="kibun-") as scratch:
            candidate, tuning = self._build(own, active if self.inherits else None, Path(scratch))
            rivals = [active] if active.folder == STARTER_FOLDER else [active, Scorer(STARTER_FOLDER)]
            judges = own.held_out if len(own.held_out) >= gate.FEWEST_OWN_POSTS else tuning or own.held_out
            verdict = gate.judge(candidate, rivals, judges, inherits=self.inherits)
            name = candidate.info.name
            if name in (entry.name for entry in registry.list_models(database) if not entry.pruned):
                return f"{verdict}\nIt is the same as {name}, which is in the registry already."
            stored_verdict = msgspec.json.encode(verdict).decode()
            publish(database, "emotion", name, candidate.folder, verdict=stored_verdict, automatic=self.inherits)
        if not verdict.passed:
            outcome = f"{active.info.name} stays active. `kibun models use {name}` overrules the gate."
        elif self._active(database).info != active.info:
            outcome = f"Another model was chosen during the round, and stays active. The candidate is {name}."
        else:
            outcome = f"{registry.use_model(database, self.settings, name)} is now active."
        registry.prune_models(database, self.settings)
        return f"{verdict}\n{outcome}"

    def write(self, database: Database, folder: Path) -> str:
        """Train, and write the bundle to a new folder instead of the registry."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise KibunError(f"{folder} is not an empty folder. Give --output a new one.")
        folder.mkdir(parents=True, exist_ok=True)
        parent = self._active(database) if self.inherits else None
        model, _ = self._build(Own.gather(database, self.files, self.reading), parent, folder)
        r = model.card.metrics["mean"].get("r", 0)
        return f"Wrote {model.info.name} to {folder}. Its mean r is {r:.3f} on {model.card.measured_on}."

    def _active(self, database: Database) -> Scorer:
        return Scorer(registry.folder_of(database, self.settings, None), self.settings.threads)

    def _build(self, own: Own, parent: Scorer | None, folder: Path) -> tuple[Scorer, Labelled | None]:
        """Return the candidate, and the posts that it was tuned on."""
        # torch takes seconds to import, which a round with nothing to do is spared.
        from kibun.learning.building import build_afresh, build_on
        from kibun.learning.finishing import write_bundle

        recipe = self.recipe
        material = Material(recipe, self.recipe_folder, self.settings)
        tuning = material.read(recipe.tune_on) if recipe.tune_on else None
        checkpoints = self.settings.home / "checkpoints" / recipe.name
        if parent:
            model = build_on(parent, recipe, material, own, checkpoints)
        else:
            model = build_afresh(recipe, material, own, tuning, checkpoints)
        if len(own.held_out) >= gate.FEWEST_OWN_POSTS:
            measured = "your held-out posts", own.held_out
        elif recipe.tune_on and tuning:
            measured = recipe.tune_on.file, tuning
        else:
            measured = "the corpus's held-out posts", gate.corpus_posts()
        card = parent.card if parent else None
        sources = [*material.sources, *own.sources]
        candidate = write_bundle(model, recipe, sources, folder, measured=measured, parent=card, lessons=own.digest())
        shutil.rmtree(checkpoints, ignore_errors=True)
        return candidate, tuning
