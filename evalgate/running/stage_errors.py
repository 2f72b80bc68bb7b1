"""Words the errors of a stage alike in the worker and in the pool, and joins the records of a case's stages.

The causes of a case's errors are saved and are part of the digest, so they must not change.
"""

from msgspec.structs import replace

from evalgate.model.answers import Record
from evalgate.model.case_failure import CaseFailure
from evalgate.model.detector_settings import Job
from evalgate.support.errors import EvalgateError


def following(before: Record, after: Record, job: Job) -> Record:
    """Returns a later stage's record with the time and trace of the earlier ones. Constraints add no latency."""
    own = (after.seconds or 0) if job.role == "validator" else 0
    seconds = None if before.seconds is None else round(before.seconds + own, 7)
    return replace(
        after, seconds=seconds, cached=before.cached, trace=[*(before.trace or ()), *(after.trace or ())] or None
    )


def with_stage_named(job: Job, why: CaseFailure) -> CaseFailure:
    """Returns a case's error with the name of its stage in front, unless that is the detector."""
    return why if job.role == "detector" else why._replace(cause=f"in the {job.role}, {why.cause}")


def timed_out(seconds: float) -> str:
    """Returns the cause for a call that overran its `timeout`."""
    return f"timed out after {seconds:g} s"


def out_of_time(case_timeout: float) -> str:
    """Returns the cause for a case that overran its `case_timeout`."""
    return f"the case {timed_out(case_timeout)}, its 'case_timeout'"


def cannot_run(job: Job, error: EvalgateError) -> EvalgateError:
    """Returns an error that stops a whole job, with the stage named. It keeps its code and its other parts."""
    return error.replace(cause=f"the {job.role} cannot run: {error.cause}".rstrip())
