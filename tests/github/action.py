"""Runs the Action end to end under `act`, against the stand-in for GitHub.

    python3 action.py BINARY OPENAPI.json

Run it in a network namespace that has only loopback, as .ci/run does.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import unittest
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(sys.argv[1]).resolve()
TARGET = f"python3 -B {ROOT}/tests/zoo/zoo.py good --catalog catalog.json"
WORKFLOW = """\
on: [pull_request, merge_group, push]
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: mcp
        uses: ./.action
        with: {inputs}
      - if: always()
        env:
          OUTPUTS: ${{{{ toJSON(steps.mcp.outputs) }}}}
          REPORT: ${{{{ steps.mcp.outputs.report }}}}
        run: echo "$OUTPUTS" > {outputs}; cp "$REPORT" {outputs}.report || true
"""


def tool(name, **properties):
    return {
        "name": name,
        "description": f"Look in the archive for what {name} stands for.",
        "inputSchema": {"type": "object", "properties": properties, "required": []},
        "annotations": {"readOnlyHint": True},
    }


FLAGS = {
    state: {"type": "boolean", "description": f"Whether to show {state} orders."}
    for state in ("paid", "lost", "late")
}
OLD_FAULT = tool("find_orders", since={"type": "string"}, **FLAGS)
BASE = [OLD_FAULT, tool("list_carriers")]
HARMLESS = [*BASE, tool("count_parcels")]
BREAKING = [OLD_FAULT, tool("get_parcel", tags={"type": "array"})]


def with_nulls(schema):
    """Writes OpenAPI's `nullable` as JSON Schema."""
    if schema.get("nullable") is True:
        return {"anyOf": [{"type": "null"}, schema | {"nullable": False}]}
    return schema


OPENAPI = json.loads(Path(sys.argv[2]).read_text(), object_hook=with_nulls)


def validate(value, schema):
    whole = schema | {"components": OPENAPI["components"]}
    jsonschema.Draft4Validator(whole).validate(value)


def check_against_openapi(request):
    for template, operations in OPENAPI["paths"].items():
        pattern = re.sub(r"\{\w+_(?:id|number)\}", r"[\\w-]*\\d", template)
        operation = operations.get(request["method"].lower())
        pattern = re.sub(r"\{[^}]+\}", "[^/]+", pattern)
        if operation and re.fullmatch(pattern, request["path"]):
            break
    else:
        raise AssertionError(f"GitHub has no {request['method']} {request['path']}")
    known = OPENAPI["components"]["parameters"]
    parameters = [
        known[each["$ref"].rsplit("/", 1)[1]] if "$ref" in each else each
        for each in operation.get("parameters", [])
    ]
    assert set(request["query"]) <= {each["name"] for each in parameters}, request
    if request["body"] is not None:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        assert set(request["body"]) <= set(schema["properties"]), request
        validate(request["body"], schema)
    if request["status"] < 300:
        content = operation["responses"][str(request["status"])]["content"]
        validate(request["reply"], content["application/json"]["schema"])


class Action(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.repo = self.folder / "shop"
        shutil.copytree(ROOT / "action", self.repo / ".action/action")
        for name in ("action.yml", "Cargo.toml"):
            shutil.copy(ROOT / name, self.repo / ".action")
        for name in ("Cargo.lock", "build/main.rs", "data/a.toml", "src/main.rs"):
            (self.repo / ".action" / name).parent.mkdir(exist_ok=True)
            (self.repo / ".action" / name).write_text("")
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("remote", "add", "origin", "https://github.invalid/octo/shop")
        self.base = self.commit(BASE)

    def git(self, *args):
        who = ["-c", "user.name=test", "-c", "user.email=test@test.invalid"]
        return subprocess.check_output(["git", *who, *args], cwd=self.repo, text=True)

    def commit(self, tools, snapshot=True):
        (self.repo / "catalog.json").write_text(json.dumps({"tools": tools}, indent=2))
        (self.repo / "mcpcheck.snapshot.json").unlink(missing_ok=True)
        if snapshot:
            save = [BINARY, TARGET, "--save", "mcpcheck.snapshot.json"]
            subprocess.run(save, cwd=self.repo, capture_output=True, check=False)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Change the tools")
        return self.git("rev-parse", "HEAD").strip()

    def start_github(self, *troubles):
        script = Path(__file__).with_name("standin.py")
        process = subprocess.Popen([sys.executable, script, self.folder, *troubles])
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        while not (self.folder / "url").exists():
            time.sleep(0.02)

    def act(self, head, labels=(), event="pull_request", **inputs):
        """Runs the workflow on a pull request, and returns whether the job passed."""
        inputs = {"target": TARGET, "binary": str(BINARY), **inputs}
        outputs, workflow = self.folder / "outputs.json", self.folder / "check.yml"
        workflow.write_text(WORKFLOW.format(inputs=json.dumps(inputs), outputs=outputs))
        pull = {"number": 7, "base": {"sha": self.base}, "head": {"sha": head}}
        pull["labels"] = [{"name": label} for label in labels]
        queued = f"refs/heads/gh-readonly-queue/main/pr-7-{self.base}"
        group = {"base_sha": self.base, "head_sha": head, "head_ref": queued}
        payload = {"pull_request": pull, "merge_group": group, "push": None}[event]
        (self.folder / "event.json").write_text(json.dumps({event: payload}))
        command = f"""act {event} -P ubuntu-latest=-self-hosted --no-cache-server
            -W {workflow} -e {self.folder}/event.json -s GITHUB_TOKEN=dummy-token
            --action-cache-path {self.folder}/cache --env GITHUB_REPOSITORY=octo/shop
            --local-repository actions/cache@v5={ROOT}/tests/github/cache
            --env CACHE={self.folder}/saved --env PATH={self.folder}/bin:{os.environ["PATH"]}
            --env GITHUB_API_URL={(self.folder / "url").read_text()}"""
        run = subprocess.run(
            command.split(), cwd=self.repo, capture_output=True, text=True, check=False
        )
        self.log = run.stdout + run.stderr
        self.outputs = json.loads(outputs.read_text())
        self.read_state()
        return run.returncode == 0

    def read_state(self):
        state = json.loads((self.folder / "state.json").read_text())
        self.requests = state["requests"]
        for request in self.requests:
            check_against_openapi(request)
        comments = [comment for comment in state["comments"] if comment["user"]]
        self.ours = [c["body"] for c in comments if c["user"]["login"] != "stranger"]

    def methods(self):
        return [r["method"] for r in self.requests if r["method"] != "GET"]

    def test_old_faults_pass_then_a_break_updates_the_comment_and_fails(self):
        self.start_github()
        self.assertTrue(self.act(self.commit(HARMLESS), **{"fail-on": "warn"}))
        self.assertIn("Passed", self.ours[0])
        self.assertGreater(int(self.outputs["tokens"]), 0)
        self.assertIn(self.outputs["grade"], "ABCDF")
        # The pull request saves its own snapshot, which must not excuse it.
        self.assertFalse(self.act(self.commit(BREAKING)))
        self.assertEqual(self.methods(), ["POST", "PATCH"])
        for expected in ("Breaking changes", "array-without-items", "catalog.json#L"):
            self.assertIn(expected, self.ours[0])
        self.assertLess(int(self.outputs["score-delta"]), 0)

    def test_a_label_accepts_a_breaking_change(self):
        self.start_github()
        head = self.commit([OLD_FAULT])
        self.assertTrue(self.act(head, labels=["mcpcheck:allow-breaking"]))
        self.assertIn("Breaking changes (allowed)", self.ours[0])

    def test_the_base_commit_can_be_built_instead(self):
        self.start_github()
        self.base = self.commit(HARMLESS, snapshot=False)
        self.assertFalse(self.act(self.commit(BASE, snapshot=False), build="true"))
        self.assertIn("count_parcels", self.ours[0])

    def test_the_label_holds_in_the_merge_queue(self):
        self.start_github("labelled")
        head = self.commit([OLD_FAULT])
        self.assertTrue(self.act(head, event="merge_group"), self.log)
        self.assertFalse(
            self.act(head, event="merge_group", **{"allow-breaking": "false"})
        )

    def test_a_base_that_cannot_be_built_fails_until_it_is_labelled(self):
        self.start_github()
        self.base = self.commit(HARMLESS, snapshot=False)
        (self.repo / "repair").write_text("")
        head, build = self.commit(HARMLESS, snapshot=False), "[[ -f 'repair' ]]"
        self.assertFalse(self.act(head, build=build))
        self.assertIn("could not be made", self.ours[0])
        self.assertTrue(
            self.act(head, ["mcpcheck:allow-broken-base"], build=build), self.log
        )
        self.assertIn("nothing was compared", self.ours[0])

    def test_limits_on_change_hold_on_a_pull_request_and_spare_a_push(self):
        self.start_github()
        head = self.commit(HARMLESS)
        inputs = {"args": "--max-drop 50", "max-token-growth": "5%", "build": "true"}
        self.assertFalse(self.act(head, **inputs))
        self.assertIn("the tokens grew", self.ours[0])
        self.assertTrue(self.act(head, event="push", **inputs), self.log)

    def test_a_fork_gets_a_warning_and_keeps_its_verdict(self):
        self.start_github("read-only")
        self.assertTrue(self.act(self.commit(HARMLESS), sarif="true"))
        self.assertEqual(self.ours, [])
        self.assertIn("read-only", self.log)

    def test_a_502_posts_nothing_twice(self):
        self.start_github("502-stored")
        self.assertTrue(self.act(self.commit(HARMLESS)))
        self.assertEqual((len(self.ours), self.methods()), (1, ["POST"]))

    def test_a_rate_limit_is_waited_out_and_sarif_goes_up(self):
        self.start_github("rate-limit")
        self.assertTrue(self.act(self.commit(HARMLESS), sarif="true"))
        self.assertEqual(len(self.ours), 1)
        self.assertIn("/code-scanning/sarifs/", self.requests[-1]["path"])

    def test_the_comment_is_found_behind_150_others(self):
        self.start_github("crowded")
        self.act(self.commit(HARMLESS))
        self.act(self.commit(BREAKING))
        self.assertEqual(self.methods(), ["POST", "PATCH"])
        self.assertTrue(self.requests[-1]["path"].endswith("/comments/151"))

    def test_a_person_s_token_and_a_fork_s_pull_request_follow_the_description(self):
        self.start_github("person")
        self.act(self.commit(HARMLESS))
        env = {"GITHUB_TOKEN": "dummy-token", "GITHUB_REPOSITORY": "octo/shop"}
        env["GITHUB_API_URL"] = (self.folder / "url").read_text()
        report = self.folder / "outputs.json.report"
        for pull in ([], ["--pr", "7"]):
            publish = [BINARY, "publish", report, "--head-sha", "a" * 40]
            subprocess.run(publish + pull, env=env, capture_output=True, check=True)
        self.read_state()
        paths = {request["path"].split("shop")[-1] for request in self.requests}
        self.assertLessEqual({"/user", "/pulls", "/pulls/7"}, paths)

    def test_a_model_s_trials_reach_the_comment_and_a_fork_skips_them(self):
        self.start_github()
        home = self.folder / "model"
        home.mkdir()
        script = ROOT / "tests/servers/model.py"
        model = subprocess.Popen([sys.executable, script], cwd=home)
        self.addCleanup(model.wait)
        self.addCleanup(model.kill)
        task = (
            '[[task]]\nrequest = "Which carriers are there?"\ntool = "list_carriers"\n'
        )
        (self.repo / "mcpcheck.toml").write_text(task)
        self.base = self.commit(BASE)
        head = self.commit(
            [OLD_FAULT, BASE[1] | {"description": "Names each shipping firm."}]
        )
        while not (home / "url").exists():
            time.sleep(0.02)
        inputs = {"model": "stand-in", "model-url": (home / "url").read_text()}
        inputs["args"] = "--model-cache none"
        self.assertFalse(self.act(head, **inputs, **{"model-key": "dummy-model-key"}))
        self.assertIn("task-regressed", self.ours[0], self.log)
        self.assertIn("Bearer dummy-model-key", (home / "asked").read_text())
        self.assertTrue(self.act(head, model="hosted"), self.log)
        self.assertIn("Skipped", self.ours[0])

    def test_inputs_are_never_run_as_shell(self):
        self.start_github()
        mark = self.folder / "ran"
        args = f"--env B=it's --env 'A=$(> {mark})' --env C=\"a b\""
        self.assertTrue(self.act(self.commit(HARMLESS), args=args), self.log)
        self.assertFalse(mark.exists())

    def test_only_a_runner_of_github_s_own_has_its_limit_lifted(self):
        fakes = Path(self.folder, "fakes")
        fakes.mkdir()
        for name, script in {"sysctl": "echo 1", "sudo": 'echo "sudo $*"'}.items():
            (fakes / name).write_text(f"#!/bin/sh\n{script}\n")
            (fakes / name).chmod(0o755)

        def commands(runner):
            env = {"PATH": f"{fakes}:/usr/bin:/bin", "RUNNER_ENVIRONMENT": runner}
            script = ["bash", ROOT / "action/sandbox.sh"]
            return subprocess.check_output(script, env=env, text=True)

        self.assertIn("restrict_unprivileged_userns=0", commands("github-hosted"))
        self.assertEqual(commands("self-hosted"), "")

    def test_a_commit_is_built_once_even_if_the_check_fails(self):
        self.start_github()
        builds, cargo = self.folder / "builds", self.folder / "bin/cargo"
        cargo.parent.mkdir()
        install = f'mkdir -p "$ROOT/bin" && ln -s {BINARY} "$ROOT/bin/mcpcheck"'
        cargo.write_text(f"#!/bin/sh\necho built >>{builds}\n{install}\n")
        cargo.chmod(0o755)
        self.assertFalse(self.act(self.commit(BREAKING), binary=""))
        # A fresh runner.
        shutil.rmtree(self.folder / "cache/tool_cache")
        self.assertTrue(self.act(self.commit(HARMLESS), binary=""), self.log)
        self.assertEqual(builds.read_text().count("built"), 1)
        (self.repo / ".action/src/main.rs").write_text("// Another commit.")
        self.assertTrue(self.act(self.commit(HARMLESS), binary=""), self.log)
        self.assertEqual(builds.read_text().count("built"), 2)

    def test_a_release_is_used_only_if_its_checksum_matches(self):
        version = re.search('version = "(.*)"', (ROOT / "Cargo.toml").read_text())[1]
        release = self.folder / "octo/mcpcheck/releases/download" / f"v{version}"
        release.mkdir(parents=True)
        archive = release / "mcpcheck-x86_64-unknown-linux-gnu.tar.gz"
        with tarfile.open(archive, "w:gz") as tar:
            tar.add(ROOT / "LICENSE", "mcpcheck")
        env = {
            "PATH": "/usr/bin:/bin",
            "RUNNER_OS": "Linux",
            "RUNNER_ARCH": "X64",
            "RUNNER_TEMP": self.folder,
            "GITHUB_OUTPUT": self.folder / "output",
            "GITHUB_ACTION_PATH": ROOT,
            "ACTION_REPOSITORY": "octo/mcpcheck",
            "ACTION_REF": "v0",
            "RELEASES_HOST": self.folder.as_uri(),
        }
        good = hashlib.sha256(archive.read_bytes()).hexdigest()
        for digest, code in (("0" * 64, 1), (good, 0)):
            (release / "SHA256SUMS").write_text(f"{digest}  {archive.name}\n")
            script = ["bash", ROOT / "action/install.sh"]
            run = subprocess.run(script, env=env, capture_output=True, check=False)
            self.assertEqual(run.returncode, code, run.stdout + run.stderr)
        path = (self.folder / "output").read_text().strip().removeprefix("binary=")
        self.assertEqual(Path(path).read_text(), (ROOT / "LICENSE").read_text())
        (release / "COMMIT").write_text("a" * 40 + "\n")
        for ref, is_built in (
            ("a" * 40, False),
            ("b" * 40, True),
            ("v2-branch/x", True),
        ):
            (self.folder / "output").unlink()
            subprocess.run(script, env=env | {"ACTION_REF": ref}, check=True)
            self.assertEqual("key=" in (self.folder / "output").read_text(), is_built)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
