"""`scanner`: one process over a folder of all cases."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from evalgate.detectors import sarif
from evalgate.detectors.base import CaseError, as_answer, as_bytes, write_case_file
from evalgate.detectors.crashes import crash_of
from evalgate.detectors.kind import CorpusWork
from evalgate.detectors.programs import filled, mentions, read_output, require_program
from evalgate.model.answers import Record, failure, packed
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.findings import UnreadableAnswer
from evalgate.support import limits, process
from evalgate.support.hashing import sha256
from evalgate.support.lines import Indices

# Each case has a folder of its own, so it is found in any form of URI, encoded or not.
_TOKEN = re.compile(r"eg[0-9a-f]{14}")
_SKIPPED = "the scanner skipped this file: it is not in its list of scanned files. Check its name and 'suffix'"


def scan(settings: DetectorSettings, asked: CorpusWork) -> Iterator[Record]:
    job, cases, todo, supervisor = asked.job, asked.cases, asked.todo, asked.supervisor
    require_program(settings.argv[0], Path(job.folder), supervisor.environment()["PATH"])
    work = supervisor.new_folder()
    paths = {"dir": work / "cases", "output": work / "output.sarif"}
    # The folders have new names each time, which must not look like a change of answer.
    staging = re.compile(rf"(?:{re.escape(str(paths['dir']))}/)?{_TOKEN.pattern}/?")
    tokens = _stage(paths["dir"], cases, todo, settings, job.hash_seed)
    done = supervisor.run(
        filled(settings.argv, paths),
        Path(job.folder),
        timeout=settings.timeout,
        stdout_limit=limits.SCAN_BYTES,
        variables={"PYTHONHASHSEED": str(job.hash_seed)},
    )
    try:
        if done.problem or done.code not in settings.ok_exit:
            raise CaseError(f"the scanner {done.ending()}{sarif.failure_notice(done.stdout)}")
        writes_file = mentions(settings.argv, "output")
        inputs = (as_bytes(msgspec.json.decode(line)) for _, line in cases.inputs.each(todo))
        answered = paths["output"].is_file() if writes_file else bool(done.stdout.strip())
        if crash := crash_of(done, settings.argv, Path(job.folder), inputs, answered):
            raise CaseError(f"the scanner {crash}")
        output = read_output(paths["output"], limits.SCAN_BYTES) if writes_file else done.stdout
        log = sarif.read_log(output, done.code)
        asked.note_parts({f"scanner {name}": version for name, version in log.versions.items()})
        results, errors = _by_case(log, tokens)
    except CaseError as error:
        answer, stderr = packed(failure(staging.sub("", str(error)))), process.as_log(done.stderr or done.stdout)
        yield from (Record(index, answer, stderr=stderr[-2000:] or None) for index in todo.tolist())
        return
    finally:
        shutil.rmtree(work, ignore_errors=True)
    for index, line in cases.inputs.each(todo):
        if index in errors:
            yield Record(index, packed(failure(staging.sub("", errors[index]))))
            continue
        text = sarif.Text(as_bytes(msgspec.json.decode(line)))
        findings = [
            msgspec.structs.replace(found, message=found.message and staging.sub("", found.message))
            for found in map(text.located, results.get(index, ()))
        ]
        try:
            answer = packed(as_answer(findings, settings.threshold, job.reading.findings))
        except UnreadableAnswer as error:
            answer = packed(failure(f"unreadable answer: {error}"))
        yield Record(index, answer)


def _stage(folder: Path, cases: Cases, todo: Indices, settings: DetectorSettings, seed: int) -> dict[str, int]:
    tokens = {}
    for index, line in cases.inputs.each(todo):
        token = f"eg{sha256(b'%d %d %b' % (seed, index, line))[:14]}"
        tokens[token] = index
        data = as_bytes(msgspec.json.decode(line))
        write_case_file(folder / token, data, cases.file_names.get(index), settings.suffix)
    return tokens


def _by_case(log: sarif.Log, tokens: dict[str, int]) -> tuple[dict[int, list[sarif.Result]], dict[int, str]]:
    def named_in(text: str) -> list[int]:
        return [tokens[token] for token in _TOKEN.findall(text) if token in tokens]

    errors: dict[int, str] = {}
    for problem in log.problems:
        named = named_in(problem.place) or named_in(problem.message)
        if not named and problem.spoils_all:
            raise CaseError(sarif.unread(problem))
        for index in named:
            errors.setdefault(index, sarif.unread(problem))
    results: dict[int, list[sarif.Result]] = {}
    for result in log.results:
        if not (named := named_in(result.uri)):
            raise CaseError(f"the scanner reported a finding outside {{dir}}: {result.uri or 'it has no location'}")
        results.setdefault(named[0], []).append(result)
    if all(listing.is_whole or any(map(named_in, listing.clean)) for listing in log.listings):
        scanned = {index for listing in log.listings for file in listing.files for index in named_in(file)}
        for index in set(tokens.values()) - scanned - results.keys():
            errors.setdefault(index, _SKIPPED)
    return results, errors
