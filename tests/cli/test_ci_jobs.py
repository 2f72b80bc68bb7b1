"""The action's comment and record, the workflow for forks, and the guide's GitLab pipeline."""

import re
import shutil
from xml.etree import ElementTree

import pytest
import yaml
from ci_jobs import GIT_LOGIN, MISSES_ONE, RECALL, TOKEN, Job, filled, mock_host
from harness import ROOT, yes_no

pytestmark = pytest.mark.tool

BOTH = {"comment": "true", "record": "true"}


@pytest.fixture
def host(box):
    with mock_host(box) as host:
        yield host


@pytest.fixture
def base(box):
    """The commit before one that lowers recall."""
    box.put(".gitignore", "reports/\n")
    commit = box.project(yes_no(hits=4), RECALL).commit()
    box.project(gates=RECALL, code=MISSES_ONE).commit()
    return commit


@pytest.fixture
def job(box, base, host):
    return Job(box, f"{host.url}/project", host)


def pull_request(box, base):
    return {"pull_request": {"number": 7, "base": {"sha": base}, "head": {"sha": box.git("rev-parse", "HEAD")}}}


def only_comment(host):
    (comment,) = host.comments
    return comment["body"].lower()


def test_a_merge_queue_is_compared_with_its_base_and_leaves_no_comment_or_note(box, base, host, job):
    outputs, failed = job.run_action("merge_group", {"merge_group": {"base_sha": base}}, BOTH)
    assert (outputs["verdict"], failed) == ("fail", ["run"])
    assert host.comments == [] and box.git("for-each-ref", "refs/notes") == ""


def test_the_comment_follows_a_failure_and_then_no_verdict(box, base, host, job, capfd):
    outputs, failed = job.run_action("pull_request", pull_request(box, base), BOTH)
    assert (outputs["verdict"], failed) == ("fail", ["run"]) and "hit2" in only_comment(host)
    assert box.git("for-each-ref", "refs/notes") == ""
    outputs, failed = job.run_action("pull_request", pull_request(box, base), BOTH | {"baseline-ref": ""})
    assert (outputs["verdict"], failed) == ("none", ["run"]) and "no verdict" in only_comment(host)
    assert TOKEN not in "".join(capfd.readouterr())


def test_a_failed_fetch_is_commented_on_and_a_finished_shard_is_not(box, base, host, job):
    _, failed = job.run_action("pull_request", pull_request(box, base), BOTH | {"args": "--shard 1/2"})
    assert failed == [] and host.comments == []
    _, failed = job.run_action("pull_request", pull_request(box, base), BOTH | {"baseline-ref": "absent"})
    assert failed == ["baseline"] and "no verdict" in only_comment(host)


@pytest.mark.parametrize(("verdict", "persist_credentials"), [("fail", False), ("pass", True)])
def test_a_push_is_recorded(box, base, host, job, capfd, verdict, persist_credentials):
    if persist_credentials:
        job.clone.git("config", f"http.{host.url}/.extraheader", f"Authorization: {GIT_LOGIN}")
    settings = (job.clone / ".git/config").read_text()
    outputs, failed = job.run_action("push", {}, BOTH | {"baseline-ref": base if verdict == "fail" else "HEAD"})
    assert (outputs["verdict"], failed) == (verdict, ["run"] if verdict == "fail" else [])
    assert f'"{verdict}"' in box.git("notes", "--ref", "evalgate", "show", "HEAD") and host.comments == []
    printed = "".join(capfd.readouterr())
    assert TOKEN not in printed and GIT_LOGIN not in printed and (job.clone / ".git/config").read_text() == settings


def test_the_workflow_for_forks_updates_one_comment_with_no_checkout(box, base, host, job):
    workflow = yaml.safe_load((ROOT / "examples/ci/comment-on-forks.yml").read_text())
    *earlier, step = workflow["jobs"]["comment"]["steps"]
    assert not any("checkout" in each.get("uses", "") for each in earlier)
    outputs, _ = job.run_action("pull_request", pull_request(box, base), {})
    assert host.comments == []
    shutil.move(outputs["run"], job.temp / "evalgate-run")
    shutil.rmtree(job.clone.folder)
    job.clone.folder.mkdir()
    fork = {"full_name": "fork/r", "owner": {"login": "fork"}}
    head = {"head_sha": box.git("rev-parse", "HEAD"), "head_branch": "work", "head_repository": fork}
    variables = job.on_github("workflow_run", {"workflow_run": {"event": "pull_request", **head}}) | workflow["env"]
    variables |= {name: filled(value, {"github.token": TOKEN}) for name, value in step["env"].items()}
    assert job.succeeds(step["run"], variables) and "hit2" in only_comment(host)
    shutil.rmtree(job.temp / "evalgate-run")
    assert job.succeeds(step["run"], variables) and "no verdict" in only_comment(host)


def test_the_gitlab_pipeline_of_the_guide_fails_on_a_regression_and_comments(box, base, host):
    guide = (ROOT / "docs/guides/ci.md").read_text("utf-8")
    pipeline = yaml.safe_load(re.search(r"(?s)\n## GitLab\n.*?```yaml\n(.*?)```", guide)[1])["gates"]
    job, head = Job(box, box.folder.as_uri()), box.git("rev-parse", "HEAD")
    job.variables |= {
        "GITLAB_CI": "true",
        "GITLAB_TOKEN": TOKEN,
        "CI_API_V4_URL": f"{host.url}/api/v4",
        "CI_COMMIT_SHA": head,
        "CI_MERGE_REQUEST_PROJECT_ID": "3",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
    }

    def passes(target):
        job.clone.git("clean", "-qffdx")
        passed = job.succeeds("\n".join(pipeline["script"]), {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target})
        assert job.succeeds("\n".join(pipeline["after_script"]), {})
        return passed

    assert not passes(target="") and "hit2" in only_comment(host)
    assert ElementTree.parse(job.clone / pipeline["artifacts"]["reports"]["junit"]).findall(".//failure")
    assert passes(target=head) and "pass" in only_comment(host) and "hit2" not in only_comment(host)
    assert not passes(target="0" * 40) and "no verdict" in only_comment(host)
