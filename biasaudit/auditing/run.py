"""One audit, from a checked corpus and settings to its result."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from biasaudit.auditing import coverage, faces, findings, identities, remedy, swap
from biasaudit.auditing.baseline import check_baseline, compare
from biasaudit.auditing.grouping import Grouping, covariates
from biasaudit.auditing.identity_swaps import Swaps
from biasaudit.auditing.measurements import Measurements
from biasaudit.auditing.memo import remember
from biasaudit.auditing.motion_findings import motion_findings
from biasaudit.auditing.origins import model_name, origins
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.auditing.results import AuditResult, CorpusSummary, LabelSummary, SourceAudit
from biasaudit.auditing.settings import AuditSettings
from biasaudit.auditing.sources import Wanted, gather
from biasaudit.auditing.tracking import faceless_by_group, tracker_findings
from biasaudit.auditing.verdicts import compare_generators, far_out_speakers, judge
from biasaudit.core import cache
from biasaudit.core.clock import FPS
from biasaudit.core.progress import log, steps
from biasaudit.core.results import Finding, Provenance, provenance
from biasaudit.corpus.corpus import Corpus
from biasaudit.generators.source import Output
from biasaudit.measures.projection import project
from biasaudit.measures.results import Projection, Quality
from biasaudit.motion.windows import Windows
from biasaudit.studies import StudyResult

LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "transformers", "numba", "umap-learn")


def run_audit(
    corpus: Corpus,
    generators: Sequence[Wanted],
    grouping: Grouping,
    settings: AuditSettings,
    study: StudyResult | None,
    baseline: AuditResult | None,
) -> AuditResult:
    """Generate, measure each source in turn, and gather what was found."""
    if baseline:
        check_baseline(baseline, corpus.digest)
    labels, names = grouping.labels.group, Pseudonyms(corpus, enabled=settings.pseudonyms)
    outputs, splits = gather(corpus, grouping, generators, settings)
    if settings.neutralize:
        outputs = list(remedy.with_treated(outputs, corpus, settings))
    measurements = Measurements(outputs, labels, splits, settings, simulated=corpus.simulated)
    swaps = {output.name: Swaps(output, corpus, settings, names) for output in outputs}
    originals = remedy.find_originals(swaps)
    for name, original in originals.items():
        swaps[name].reacted = original.swaps.gravest.identity

    sources, scores, averages = [], {}, {}
    for output in steps(outputs, "Sources measured", len(outputs)):
        delivered = output.windows() if output.source.generated else measurements.recorded_as_read
        verdicts, own_scores = _verdicts(output, delivered, corpus, grouping, settings, names)
        verdicts |= _swap(swaps[output.name])
        measures = _measures(output, delivered, measurements, names)
        sources.append(SourceAudit(**_about(output, names), **verdicts, **measures))
        if output.source.generated and grouping.testable:
            scores[output.name] = own_scores
        if "faces" in settings.sections:
            averages[output.name] = faces.averages(delivered, labels)
    encoder = next((output.encoder for output in outputs if output.encoder), None)
    inputs = origins(corpus, grouping, settings, encoder) if "origins" in settings.sections else ()
    others = covariates(corpus, grouping, settings)
    summary = _summarize(corpus, outputs, grouping, measurements, names)
    player = None
    if "faces" in settings.sections:
        telling = {each.name: [one.channel for one in each.effects if one.holds] for each in sources}
        shown = faces.scenes(outputs, labels or dict.fromkeys(corpus.speakers, ""), settings.seed)
        player = faces.player(shown, names, labels, telling=telling, averages=averages)

    found = [
        each.about(source.name)
        for output, source in zip(outputs, sources, strict=True)
        for each in _findings(output, source, corpus, grouping, summary, settings)
    ]
    blocked = {each.source for each in found if each.severity == "blocking"}
    judging = remedy.Remedies(corpus, grouping, measurements, names, blocked)
    remedies = tuple(judging.of(sources, originals, swaps))
    found += [finding for each in remedies for finding in each.findings()]
    found += findings.corpus_findings(summary.labels, others, settings.control)
    result = AuditResult(
        simulated=corpus.simulated,
        attribute=grouping.labels.attribute,
        control=settings.control,
        margin=settings.margin,
        sections=settings.sections,
        pseudonyms=settings.pseudonyms,
        sources=tuple(sources),
        findings=tuple(sorted(found, key=lambda finding: finding.severity != "blocking")),
        origins=inputs,
        comparisons=compare_generators(scores, grouping),
        covariates=others,
        corpus=summary,
        faces=player,
        study=study,
        remedies=remedies,
        provenance=_provenance(corpus, outputs, settings),
        key=names.key(),
    )
    return result.model_copy(update={"baseline": compare(baseline, result)}) if baseline else result


def _about(output: Output, names: Pseudonyms) -> dict[str, Any]:
    """The fields of a `SourceAudit` that say what the source is."""
    return {
        "name": output.name,
        "kind": output.source.kind,
        "gated": output.source.gated,
        "layout": output.layout.name,
        "channels": output.layout.names,
        "left_out": dict(output.left_out),
        "unprobed": () if output.source.generated else output.unaudited,
        "trained_speakers": len(output.trained_on),
        "training": output.source.training,
        "notes": names.notes(output.notes),
    }


def _verdicts(
    output: Output,
    delivered: Windows,
    corpus: Corpus,
    grouping: Grouping,
    settings: AuditSettings,
    names: Pseudonyms,
) -> tuple[dict[str, Any], dict[str, float]]:
    """The fields that hold its verdicts but the swap's, and its speakers' scores on the leading attribute."""
    log.info("Measuring %s on %d speakers", output.name, len(swap.to_vet(output).speakers))
    (leading, *others), scores = judge(
        delivered,
        grouping,
        settings,
        names,
        generated=output.source.generated,
        unaudited=coverage.unread(output),
    )
    fields = dict(leading) | {
        "verdict": leading.leakage.verdict,
        "other_attributes": tuple(others),
        "faceless": faceless_by_group(output, lambda each: grouping.labels.group.get(each.speaker)),
        "far_out": far_out_speakers(delivered, grouping, names),
    }
    return fields | identities.judge_identities(output, corpus, settings, names), scores


def _swap(swaps: Swaps) -> dict[str, Any]:
    (heard, found, identity), settings = swaps.gravest, swaps.settings
    if found and "swap" in settings.sections:
        found = swap.with_driver(found, heard, swaps.corpus, settings)
    played = {"faces", "swap"} & set(settings.sections)
    return {
        "swap": found,
        "swap_faces": swap.swap_player(heard, found, swaps.names) if played else None,
        "swap_identity": identity,
        "other_swaps": swaps.others,
    }


def _measures(
    output: Output, delivered: Windows, measurements: Measurements, names: Pseudonyms
) -> dict[str, Any]:
    """The fields that hold the paper's tables, the quality of its motion and its projection."""
    vetted, settings = swap.to_vet(output), measurements.settings
    fields = dict(measurements.tables(output))
    fields["quality"] = measurements.quality(vetted, delivered if vetted is output else vetted.windows())
    if "projection" in settings.sections:
        projection = remember(project, delivered, measurements.labels, seed=settings.seed)
        fields["projection"] = (
            names.projection(projection) if isinstance(projection, Projection) else projection
        )
    return fields


def _findings(
    output: Output,
    source: SourceAudit,
    corpus: Corpus,
    grouping: Grouping,
    summary: CorpusSummary,
    settings: AuditSettings,
) -> list[Finding]:
    found = list(findings.source_findings(source, summary.labels))
    found += coverage.unaudited_fields(output)
    found += findings.odd_tracks(source, source.notes if source.generated else summary.notes)
    if not output.source.generated:
        return found
    found += swap.swap_findings(output, source.swap)
    found += tracker_findings(source)
    found += coverage.rate_findings(output, settings)
    if (vetted := swap.to_vet(output)) is output and grouping.testable:
        found += coverage.coverage_findings(output, corpus, grouping.attributes)
    found += coverage.training_findings(output, vetted.speakers, corpus)
    if isinstance(source.quality, Quality):
        known = any(recording.knows_speech for recording in vetted.recordings)
        own = list(motion_findings(source.quality))
        sound = all(each.severity != "blocking" for each in own)
        hollow = list(swap.hollow_pass(output, source.swap, settings.seed)) if sound else []
        found += own + (hollow or list(findings.unchecked_speech(source.quality, known=known)))
    return found


def _summarize(
    corpus: Corpus, outputs: list[Output], grouping: Grouping, measurements: Measurements, names: Pseudonyms
) -> CorpusSummary:
    return CorpusSummary(
        name=corpus.name,
        standard_voices=None if any(each.trained_on for each in outputs) else corpus.standard_voices,
        recordings=len(corpus.recordings),
        speakers=len(corpus.speakers),
        files_as_speakers=corpus.files_as_speakers,
        speakers_with_tracks=len({each.speaker for each in corpus.recordings if each.has_behavior}),
        speakers_with_audio=len({each.speaker for each in corpus.recordings if each.has_audio}),
        minutes=sum(each.frames for each in corpus.recordings) / FPS / 60,
        splits={name: len(speakers) for name, speakers in asdict(measurements.splits).items()},
        labels=tuple(
            LabelSummary(
                attribute=labels.attribute,
                groups={group: list(labels.group.values()).count(group) for group in labels.groups},
                merged={group: tuple(spellings) for group, spellings in labels.merged.items()},
                missing=tuple(sorted(names.speakers(labels.missing))),
            )
            for labels in grouping.attributes
        ),
        shared_channels=measurements.families[0].layout.names,
        left_out_channels=tuple(name for family in measurements.families for name in family.left_out),
        notes=names.notes(corpus.notes()),
    )


def _provenance(corpus: Corpus, outputs: list[Output], settings: AuditSettings) -> Provenance:
    unrecorded = ("jobs", "save_neutralized", "pseudonyms", "classifier", "identities")
    chosen = {name: each for name, each in vars(settings).items() if name not in unrecorded}
    chosen |= {"attributes": list(settings.attributes), "sections": list(settings.sections)}
    chosen["speech_model"] = settings.speech_model and model_name(settings.speech_model)
    chosen["layout"] = settings.layout and getattr(settings.layout, "name", Path(str(settings.layout)).name)
    inputs = {f"output of {each.name}": each.digest for each in outputs if each.digest}
    if settings.identities:
        inputs["identities"] = cache.digest([(each.digest, each.labels) for each in settings.identities])
    return provenance(
        LIBRARIES, seed=settings.seed, settings=chosen, inputs={"corpus": corpus.digest} | inputs
    )
