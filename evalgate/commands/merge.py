"""`merge`: joins the shards of a run, and judges the whole."""

import os
from collections import Counter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from evalgate.commands.run import StrPath
from evalgate.detectors.fingerprint import Fingerprint, differences
from evalgate.detectors.llm.gguf.kind import BUILD, CPU, on_any_machine
from evalgate.model.corpus_changes import align
from evalgate.model.notices import Notice
from evalgate.runs.git_state import now
from evalgate.runs.result import Run, finish, spec_of
from evalgate.runs.resume import joining_caveats
from evalgate.store.saved_run import SavedRun, open_run
from evalgate.store.writer import start_run
from evalgate.support.errors import EvalgateError, join_first


def merge(*shards: Run | StrPath, output: StrPath) -> Run:
    """Joins all the shards of a run into a new folder."""
    parts = _in_order(
        [open_run(each.saved.folder if isinstance(each, Run) else Path(each), allow_shard=True) for each in shards]
    )
    first, folder = parts[0], Path(output)
    sources: dict[str, str] = {}
    for part in parts:
        _check_alike(first, part, sources)
        sources |= part.results.sources
    fingerprints = [part.manifest.fingerprint for part in parts]
    manifest = replace(
        first.manifest,
        fingerprint=_of_all_machines(fingerprints),
        started=min(part.manifest.started for part in parts),
        spec_path=os.path.relpath(first.folder.resolve() / first.manifest.spec_path, folder.resolve()),
        choices=replace(first.manifest.choices, shard=None),
    )
    stage_seconds = Counter[str]()
    for part in parts:
        stage_seconds.update(part.results.stage_s)
    spec = spec_of(first)
    caveats = [
        caveat for part in parts for caveat in (*part.results.notices, *joining_caveats(spec, part.manifest.git))
    ]
    caveats += _machine_caveats(fingerprints)
    baselines = [part.results.baseline for part in parts if part.results.baseline]
    baseline = first.results.baseline
    results = replace(
        first.results,
        baseline=baseline and replace(baseline, fingerprint=_of_all_machines([each.fingerprint for each in baselines])),
        finished=now(),
        wall_s=max(part.results.wall_s for part in parts),
        stage_s=dict(stage_seconds),
        sources=sources,
        dirty=any(part.results.dirty or (part.manifest.git is not None and part.manifest.git.dirty) for part in parts),
        shards=len(parts),
        notices=list(dict.fromkeys(caveats)),
        declared_rules={rule: tags for part in parts for rule, tags in part.results.declared_rules.items()},
    )
    with start_run(folder, manifest, first.spec_text, first.cases, is_given=True) as writer:
        for part in parts:
            # All shards froze the same cases, so one copy in memory serves them all.
            part.cases = first.cases
            for name in (name for names in results.journals.values() for name in names):
                for block, records in part.journal(name).blocks():
                    writer.journal(name).append(block, records)
            part.open_journals.clear()
        return finish(writer, results, spec)


def _distinct(fingerprints: list[Fingerprint], name: str) -> list[str]:
    return sorted({each[name] for each in fingerprints if name in each})


def _of_all_machines(fingerprints: list[Fingerprint]) -> Fingerprint:
    """Returns the first fingerprint, with the CPUs and builds of all of them."""
    first = fingerprints[0]
    return first | {name: "; ".join(_distinct(fingerprints, name)) for name in (CPU, BUILD) if name in first}


def _machine_caveats(fingerprints: list[Fingerprint]) -> list[Notice]:
    cpus, builds = _distinct(fingerprints, CPU), _distinct(fingerprints, BUILD)
    mixed = [f"{len(cpus)} CPU models ({'; '.join(cpus)})"] if len(cpus) > 1 else []
    mixed += [f"{len(builds)} builds of llama.cpp"] if len(builds) > 1 else []
    if not mixed:
        return []
    return [
        Notice(
            "mixed-machines",
            f"The shards ran on {' and '.join(mixed)}. A local model's scores differ a little between them, so a close "
            "case may go the other way on one machine.",
        )
    ]


def _in_order(parts: list[SavedRun]) -> list[SavedRun]:
    """Returns the shards by number, and rejects a set that is not exactly one of each."""
    by_number: dict[int, SavedRun] = {}
    total = 0
    for part in parts:
        if not part.manifest.choices.shard:
            raise EvalgateError(
                f"{part.folder} is a whole run, not a shard.",
                code="shards-incomplete",
                fix="Name only runs made with --shard.",
            )
        number, its_total = part.manifest.choices.shard
        if total not in (0, its_total):
            raise EvalgateError(
                f"{part.folder} is shard {number}/{its_total}, but {parts[0].folder} is one of {total}.",
                code="shards-incomplete",
                fix="Name one set.",
            )
        if number in by_number:
            raise EvalgateError(
                f"shard {number}/{total} is given twice: {by_number[number].folder} and {part.folder}.",
                code="shards-incomplete",
                fix="Name it once.",
            )
        by_number[number], total = part, its_total
    if not parts or len(by_number) < total:
        missing = [f"{number}/{total}" for number in range(1, total + 1) if number not in by_number]
        raise EvalgateError(
            f"shard {join_first(missing, 20)} is missing, so there is no verdict.",
            code="shards-incomplete",
            fix="Run it, and name it too.",
        )
    return [by_number[number] for number in sorted(by_number)]


def _check_alike(first: SavedRun, other: SavedRun, sources: dict[str, str]) -> None:
    """Rejects a shard that ran on anything other than the first did."""

    def parts(run: SavedRun) -> dict[str, str]:
        manifest = run.manifest
        flags = msgspec.to_builtins(replace(manifest.choices, shard=None))
        return {
            **on_any_machine(manifest.fingerprint),
            **manifest.borrowed,
            **{f"--{name.replace('_', '-')}": str(value) for name, value in flags.items()},
            f"the spec {first.manifest.spec_name}": manifest.spec_sha256,
            "the known failures": str(manifest.accepted),
            "the verdicts on findings": str(manifest.verdicts),
            "the version of evalgate": manifest.evalgate,
            "the format of the saved run": str(manifest.format),
            "the commit": str(manifest.git and manifest.git.commit),
        }

    changed = differences(parts(first), parts(other))
    changed += [name for name, digest in other.results.sources.items() if sources.get(name, digest) != digest]
    if first.manifest.corpus_sha256 != other.manifest.corpus_sha256:
        cases = align(other.cases, first.cases).problems()
        changed.append(f"the corpus ({cases or 'its order, tags or notes'})")
    if changed:
        raise EvalgateError(
            f"{other.folder} does not fit {first.folder}. They differ in {join_first(changed, 10)}.",
            code="shards-differ",
            fix="Run all shards from one commit.",
        )
