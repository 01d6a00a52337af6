"""The measures that put sources side by side: the paper's tables, quality and the projections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from biasaudit.auditing.memo import plain, remember, remember_by
from biasaudit.auditing.motion_words import worded
from biasaudit.auditing.settings import AuditSettings
from biasaudit.core.progress import log
from biasaudit.core.results import NotApplicable
from biasaudit.corpus.letters import sample_letters
from biasaudit.corpus.splits import Splits
from biasaudit.corpus.windows import cut
from biasaudit.generators.source import Output
from biasaudit.measures.lip_reading import mouth_of
from biasaudit.measures.quality import lip_quality, lips_unmeasured, quality
from biasaudit.measures.results import Absent, ClassifierScore, GroupDistance, Quality, RecordingDistance
from biasaudit.motion.angles import angle_layout, track_in_angles
from biasaudit.motion.layout import Layout
from biasaudit.motion.prepare import prepare
from biasaudit.motion.windows import Windows
from biasaudit.speech.features import LOGMEL
from biasaudit.speech.letters import Letters

NO_TRACKS = NotApplicable(not_applicable="The corpus has no recorded tracks.")
NO_WINDOWS = NotApplicable(not_applicable="The source has no window to measure.")
NO_MOUTH = NotApplicable(not_applicable="None of the channels is known to move the mouth.")


@dataclass(frozen=True)
class Family:
    """Sources, and the channels that they all have, with joints as angles."""

    members: tuple[Output, ...]
    layout: Layout

    @property
    def left_out(self) -> tuple[str, ...]:
        """The channels that only some members have."""
        names = dict.fromkeys(name for each in self.members for name in angle_layout(each.layout).names)
        return tuple(name for name in names if name not in self.layout)


def families(outputs: Sequence[Output]) -> list[Family]:
    """Each source joins the first family with which it shares half of its own or of the family's channels.

    So one stray channel in common does not cut a whole family down to it.
    """
    found: list[Family] = []
    for output in outputs:
        own = angle_layout(output.layout)
        for place, family in enumerate(found):
            if 2 * len(shared := family.layout.shared(own)) >= max(min(len(own), len(family.layout)), 1):
                found[place] = Family((*family.members, output), shared)
                break
        else:
            found.append(Family((output,), own))
    return found


class Measurements:
    """Measures each source on the channels of its family and, where it can, on the same speakers."""

    def __init__(
        self,
        outputs: Sequence[Output],
        labels: Mapping[str, str],
        splits: Splits,
        settings: AuditSettings,
        *,
        simulated: bool,
    ) -> None:
        self._outputs, self._simulated = outputs, simulated
        self.labels, self.splits, self.settings = labels, splits, settings
        self.recorded = None if outputs[0].source.generated else outputs[0]
        present = [output for output in outputs if output.recordings] or outputs
        self.families = families(present)
        common = set.intersection(*(output.speakers for output in present))
        self._common = common if len({labels[name] for name in common if name in labels}) > 1 else None
        self._prepared: dict[Output, Windows] = {}

    def prepared(self, output: Output) -> Windows:
        """A source's windows on its family's channels, after the paper's preparation."""
        if output not in self._prepared:
            self._prepared = {key: each for key, each in self._prepared.items() if key is self.recorded}
            self._prepared[output] = cut(
                output.recordings,
                lambda each: prepare(track_in_angles(output.track(each)), each.speaking()),
                self._family(output).layout,
            )
        return self._prepared[output]

    def tables(self, output: Output) -> dict[str, Any]:
        """The source's part of the paper's three tables, as fields of its result."""
        measures: dict[str, Any] = {}
        if "classifier" in self.settings.sections:
            measures["classifier"] = self._classify
        if "distance" in self.settings.sections:
            measures["group_distance"] = self._between_groups
            if output is not self.recorded:
                measures["recording_distance"] = self._from_recordings
        measurable = measures and output.recordings and len(output.layout) and len(self.prepared(output))
        return {
            name: worded(measure(output)) if measurable else NO_WINDOWS for name, measure in measures.items()
        }

    def quality(self, output: Output, delivered: Windows) -> Quality | NotApplicable | None:
        """A generator's motion is always checked, as a still face passes every probe."""
        wanted = "quality" in self.settings.sections
        if output is self.recorded and not wanted:
            return None
        if not len(delivered):
            return NO_WINDOWS
        against = {}
        if wanted and self.recorded and output is not self.recorded:
            against["recorded"] = self.recorded_as_read
            if not self._apart_from_recordings(output):
                against["prepared"] = self.prepared(output)
                against["recorded_prepared"] = self.prepared(self.recorded)
        found = remember(quality, delivered, self.labels, seed=self.settings.seed, **against)
        letters = self.letters if mouth_of(output.layout) else NO_MOUTH
        if isinstance(letters, NotApplicable):
            lips = lips_unmeasured(letters)
        else:
            lips = remember(lip_quality, delivered, letters, self.labels, self.settings.seed)
        return worded(found.model_copy(update={"measures": found.measures + lips}))

    @cached_property
    def letters(self) -> Letters | NotApplicable:
        """What is said in one sample of the original audio, on which every source's lips are scored.

        The sample is drawn from the recordings that all generators with a mouth have, if they share any.
        """
        if self._simulated:
            return NotApplicable(not_applicable="Simulated voices say no words.")
        if "quality" not in self.settings.sections:
            return NotApplicable(
                not_applicable="Lip reading belongs to the section `quality`, which was left out."
            )
        if str(self.settings.speech_model).casefold() == LOGMEL:
            return NotApplicable(
                not_applicable="Lip reading runs a speech model, and logmel was chosen to run none."
            )
        with_mouth = [each for each in self._outputs if each.recordings and mouth_of(each.layout)]
        if not with_mouth:
            return NO_MOUTH
        generated = [each for each in with_mouth if each.source.generated] or with_mouth
        by_id = {one.id: one for each in generated for one in each.recordings}
        shared = set(by_id).intersection(*({one.id for one in each.recordings} for each in generated))
        recordings = [by_id[name] for name in sorted(shared or by_id)]
        return sample_letters(recordings, self.labels, 60 * self.settings.lip_minutes, self.settings.device)

    @cached_property
    def recorded_as_read(self) -> Windows:
        assert self.recorded is not None
        return self.recorded.windows()

    def _family(self, output: Output) -> Family:
        return next(each for each in self.families if output in each.members)

    def _apart_from_recordings(self, output: Output) -> NotApplicable | None:
        """Why the source cannot be set against the recordings, if it cannot."""
        if self.recorded is None:
            return NO_TRACKS
        if self.recorded in self._family(output).members:
            return None
        return NotApplicable(
            not_applicable=f"It rests on the recordings (layout {self.recorded.layout.name}), and a source "
            f"in the layout {output.layout.name} has too few of the channels that are compared with them."
        )

    def _compared(self, output: Output) -> Windows:
        """The very same object if nobody is left out, so that `quality` finds its distances measured."""
        windows, common = self.prepared(output), self._common
        return windows if common is None or common == output.speakers else windows.of(common)

    def _classify(self, output: Output) -> ClassifierScore | NotApplicable:
        if obstacle := self._apart_from_recordings(output):
            return obstacle
        tested = self._compared(output).of(self.splits.test)

        def score() -> ClassifierScore | NotApplicable:
            frozen = self._classifier
            return frozen if isinstance(frozen, NotApplicable) else frozen.score(tested, self.labels)

        if self.settings.classifier is not None:  # nothing says when a user's classifier has changed
            return score()
        windows = map(plain, (self._training_windows, tested))
        key = ["classifier", *windows, self.labels, self.settings.seed, self.settings.device]
        return remember_by(key, ClassifierScore | Absent, score)

    @cached_property
    def _training_windows(self) -> Windows:
        assert self.recorded is not None
        return self.prepared(self.recorded).of(self.splits.classifier)

    @cached_property
    def _classifier(self) -> Any:
        from biasaudit.measures.classifier import train_classifier

        log.info("Training the frozen classifier on %d speakers", len(self._training_windows.speakers))
        return train_classifier(
            self._training_windows,
            self.labels,
            seed=self.settings.seed,
            device=self.settings.device,
            factory=self.settings.classifier,
        )

    def _between_groups(self, output: Output) -> GroupDistance | NotApplicable:
        from biasaudit.measures.distance import group_distance

        return remember(group_distance, self._compared(output), self.labels, seed=self.settings.seed)

    def _from_recordings(self, output: Output) -> RecordingDistance | NotApplicable:
        from biasaudit.measures.distance import recording_distance

        if obstacle := self._apart_from_recordings(output):
            return obstacle
        assert self.recorded is not None
        sides = self._compared(output), self.prepared(self.recorded)
        return remember(recording_distance, *sides, self.labels, seed=self.settings.seed)
