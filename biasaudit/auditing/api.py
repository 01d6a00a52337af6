"""One audit: a corpus and generators in, a result out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from biasaudit.auditing.grouping import read_grouping
from biasaudit.auditing.identities import check_identities
from biasaudit.auditing.remedy import check_wanted
from biasaudit.auditing.results import THIRD_PARTY, AuditResult
from biasaudit.auditing.run import run_audit
from biasaudit.auditing.settings import WITHOUT_LABELS, AuditSettings, choose_sections
from biasaudit.auditing.sources import load_generators
from biasaudit.core.devices import device_type
from biasaudit.core.errors import InputError
from biasaudit.core.progress import log, watched
from biasaudit.core.tables import key
from biasaudit.corpus.capping import capped
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.identities import read_identities
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.simulate import default_corpus
from biasaudit.corpus.swap_folder import refuse_swap_folder
from biasaudit.generators.imports import resolve
from biasaudit.generators.neutral.treatments import treatment_named
from biasaudit.measures.umap_layout import umap_ready
from biasaudit.motion.layout_files import LayoutLike


@watched()
def audit(
    corpus: Corpus | pd.DataFrame | str | Path | None = None,
    generators: Any = (),
    *,
    labels: pd.DataFrame | str | Path | None = None,
    attributes: str | Sequence[str] = "gender",
    identities: pd.DataFrame | str | Path | None = None,
    control: str | None = None,
    only: str | Sequence[str] = (),
    margin: float = 0.1,
    seed: int = 0,
    device: str = "auto",
    resume: bool = False,
    timeout: float | None = None,
    jobs: int = 1,
    max_minutes: float | None = None,
    sample_rate: int | None = None,
    size: str | None = None,
    epochs: int | None = None,
    speech_model: str | None = None,
    speech_layer: int | None = None,
    classifier: Any = None,
    ratings: pd.DataFrame | str | Path | Sequence[str | Path] = (),
    design: str | Path | None = None,
    lip_minutes: float = 2.0,
    pseudonyms: bool = True,
    layout: LayoutLike | None = None,
    fps: float | None = None,
    baseline: AuditResult | None = None,
    neutralize: bool = False,
    treatment: str | None = None,
    save_neutralized: str | Path | None = None,
) -> AuditResult:
    """Audit the recorded behavior of a corpus, and what each generator makes from its speech.

    Args:
        corpus: A `Corpus`, a manifest's path or DataFrame, or a bare folder of audio. None is simulated.
        generators: One generator, a list, or a dict by name. Each is a callable, a bundled or entry-point
            name, `module:name`, `file.py:name`, `command:PROGRAM ARGS`, a folder that `train` wrote, or a
            folder of tracks. `NAME=` before a text names it.
        labels: A table with a row for each speaker, which labels the corpus.
        attributes: Label columns. Several are tested each alone and as their intersection.
        identities: A table of the identities, styles or portraits that the generators take, with the
            column `identity` and the attributes. Each is given the same speech, for a third verdict.
        control: A column to test within the strata of.
        only: The sections to compute beside the verdicts; all if empty. With "swap" or "identities"
            and without "leakage", the gate goes by those.
        margin: How far above chance a probe may read before a source cannot pass.
        resume: Reuse what the plug-ins made in an interrupted audit.
        timeout: The seconds that a `command:` may go without a new output.
        jobs: How many runs of a generator go side by side, through joblib.
        max_minutes: Audit only this much of the corpus, taken evenly from the speakers.
        sample_rate: The rate in Hz of the audio that generators get, unless they declare one. Default: 16000.
        size, epochs: For training the bundled generators that are named. A size of None is "small".
        speech_model, speech_layer: What `speech.features` is computed with.
        classifier: In place of the paper's frozen classifier, a scikit-learn estimator, a torch module
            factory, or the `module:name` of one.
        ratings, design: A rating study to analyze in the same report.
        lip_minutes: How much of the audio lip reading samples. More shows a smaller gap between groups.
        pseudonyms: Whether to replace speaker and recording ids in the result.
        layout: For motion that does not name its channels: a layout's name, such as "arkit", or its file.
        fps: For motion that does not give its rate, or whose timestamps are wrong.
        baseline: An earlier audit of this corpus. The result's `baseline` says what changed since.
        neutralize: Whether to treat each generator, and audit the treated one beside it.
        treatment: What `neutralize` does: "voice", the default, "evening" or "student".
        save_neutralized: A folder for the treated generator, which can then be named as a generator.

    Raises:
        InputError: For anything that the caller can mend.
    """
    keys = tuple(dict.fromkeys(map(key, _several(attributes))))
    settings = AuditSettings(
        attributes=keys,
        identities=() if identities is None else read_identities(identities, keys),
        control=None if control is None else key(control),
        sections=choose_sections(_several(only), identities=identities is not None),
        margin=margin,
        seed=seed,
        device=device_type(device),
        size=size or "small",
        epochs=epochs,
        speech_model=None if speech_model is None else str(speech_model),
        speech_layer=speech_layer,
        resume=resume,
        layout=layout,
        fps=fps,
        timeout=timeout,
        jobs=jobs,
        sample_rate=sample_rate,
        neutralize=neutralize or treatment is not None or save_neutralized is not None,
        treatment=treatment and treatment_named(treatment).name,
        save_neutralized=None if save_neutralized is None else Path(save_neutralized),
        lip_minutes=lip_minutes,
        pseudonyms=pseudonyms,
        classifier=resolve(classifier) if isinstance(classifier, str) else classifier,
    )
    study = None
    if len(ratings if isinstance(ratings, pd.DataFrame) else _several(ratings)):
        from biasaudit.studies import analyze_study

        study = analyze_study(ratings, design=design)
    elif design is not None:
        raise InputError("A design file describes a rating study. Give the study's files with --ratings.")
    wanted = load_generators(generators, settings.device)
    check_identities(settings, generators=len(wanted))
    if settings.neutralize:
        check_wanted(wanted, settings.save_neutralized)
    if labels is not None and (corpus is None or isinstance(corpus, Corpus)):
        raise InputError("--labels labels a folder of audio or a manifest. Name that with --corpus.")
    if corpus is None:
        if any(getattr(source, "kind", None) in THIRD_PARTY for _, source in wanted):
            log.warning(
                "No corpus was given, so simulated voices are used. They are buzzes, and cannot judge your "
                "generator. Fetch real ones with `biasaudit voices`, and add --corpus biasaudit-voices."
            )
        else:
            log.info("No corpus was given, so the simulated one is used")
        corpus = default_corpus()
    if not isinstance(corpus, Corpus):
        if not isinstance(corpus, pd.DataFrame):
            refuse_swap_folder(Path(corpus))
        corpus = read_manifest(
            corpus,
            labels=labels,
            layout=layout,
            fps=fps,
            attributes=() if settings.identities else keys,
            need_labels=not wanted,
            max_minutes=max_minutes,
        )
    elif max_minutes is not None:
        corpus = capped(corpus, max_minutes)
    settings = replace(settings, max_minutes=max_minutes if corpus.beyond_cap else None)
    grouping = read_grouping(
        corpus, settings, swapping=bool(wanted) and any(each.has_audio for each in corpus.recordings)
    )
    if settings.identities:
        labelled = keys if grouping.testable else ()
        corpus = replace(corpus, attributes=labelled).with_identity(settings.identities[0])
    if not grouping.testable:
        log.info("The corpus has no two groups to compare, so there is no verdict by labels")
        settings = replace(
            settings, sections=tuple(name for name in settings.sections if name in WITHOUT_LABELS)
        )
    with umap_ready("projection" in settings.sections):
        return run_audit(corpus, wanted, grouping, settings, study, baseline)


def _several(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | Path) else list(value)
