"""What a container needs of the programs, and of the files in docker/."""

import fnmatch
import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import yaml
from harness import CLIENT, LOCKSTEP, SOURCE, Case, Server, module, wait_until
from serving_case import ServingCase

AS_INIT = ("unshare", "--map-root-user", "--pid", "--fork", "--kill-child")
HAS_NAMESPACES = subprocess.run([*AS_INIT, "true"], capture_output=True).returncode == 0


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


@unittest.skipUnless(HAS_NAMESPACES, "this user may not make a PID namespace")
class FirstProcess(ServingCase):
    def terminate(self, wrapper, status):
        children = Path(f"/proc/{wrapper.pid}/task/{wrapper.pid}/children")
        pid = int(wait_until(children.read_text, "the program to start"))
        self.assertEqual(status_of(pid)["NSpid"].split()[-1], "1")

        def has_begun():
            now = status_of(pid)
            return now["Name"].startswith("lockstep") and int(now["SigCgt"], 16) & 1 << 14

        wait_until(has_begun, "a handler for SIGTERM")
        os.kill(pid, signal.SIGTERM)
        wrapper.wait(status)

    def test_a_command_with_no_handler_of_its_own_ends_on_sigterm(self):
        stuck = ("--game", module("stuck"))
        self.lockstep("run", *stuck, "--ticks=9", "--set=stuck_from=4", "--record=a.lsrec")
        self.write("stuck", "")
        for command in (
            ("run", *stuck, "--ticks=9", "--set=stuck_from=4"),
            ("verify", "a.lsrec", *stuck),
            ("dump", "a.lsrec", "--tick=8", *stuck),
        ):
            self.terminate(self.start(*AS_INIT, LOCKSTEP, *command), 128 + signal.SIGTERM)

    def test_the_server_and_the_client_stop_in_order(self):
        server = self.start(*AS_INIT, LOCKSTEP, "serve", "--json", "--port=0", kind=Server)
        watch = self.start(*AS_INIT, CLIENT, "watch", server.await_listening().address, "--json")
        watch.wait_for_line(lambda line: line["tick"] >= 1)
        self.terminate(watch, 0)
        self.terminate(server, 0)
        self.assertEqual(server.last["event"], "room_suspended")


def in_build_context(path):
    """By .dockerignore, where the last pattern that matches the path or a folder of it decides."""
    parts, included = Path(path).parts, True
    for line in (SOURCE / ".dockerignore").read_text().splitlines():
        pattern = line.removeprefix("!")
        names = parts if pattern.startswith("**/") else parts[:1]
        if any(fnmatch.fnmatch(name, pattern.removeprefix("**/")) for name in names):
            included = line.startswith("!")
    return included


class BuildContext(Case):
    def test_it_has_the_sources_and_no_key(self):
        for key in ("join.key", "recordings.key", "key.pem", "secret", ".env", "docker/a/b.key"):
            self.assertFalse(in_build_context(key), key)
        for source in ("CMakeLists.txt", "LICENSE", "server/cli/main.c", "scripts/packages.txt"):
            self.assertTrue(in_build_context(source), source)

    @unittest.skipUnless(shutil.which("ninja"), "the presets need Ninja")
    def test_the_scripts_configure_a_build_from_it_alone(self):
        def left_out(folder, names):
            return [n for n in names if not in_build_context(Path(folder, n).relative_to(SOURCE))]

        shutil.copytree(SOURCE, self.folder / "context", ignore=left_out)
        self.call("bash", "-c", "cd context && source scripts/common.sh && configure release")


class Manifests(unittest.TestCase):
    """What they mean. `./dev manifests` checks only that an API server accepts them."""

    def setUp(self):
        self.fleet, self.job, self.allocation = (
            yaml.safe_load((SOURCE / "docker" / f"{name}.yaml").read_text())
            for name in ("fleet", "verify-job", "allocation")
        )
        self.game_server = self.fleet["spec"]["template"]["spec"]

    def test_no_service_sets_a_variable_in_a_pod(self):
        for owner in (self.game_server, self.job["spec"]):
            self.assertIs(owner["template"]["spec"]["enableServiceLinks"], False)

    def test_the_job_retries_an_evicted_shard_and_not_a_divergence(self):
        job = self.job["spec"]
        # The first rule that matches decides, and an evicted pod has an exit code too.
        evicted, diverged = job["podFailurePolicy"]["rules"]
        self.assertEqual(evicted["action"], "Ignore")
        self.assertEqual(evicted["onPodConditions"],
                         [{"type": "DisruptionTarget", "status": "True"}])
        self.assertEqual(diverged["action"], "FailIndex")
        self.assertEqual(diverged["onExitCodes"], {"operator": "In", "values": [1, 2]})
        self.assertGreater(job["backoffLimitPerIndex"], 0)
        pod = job["template"]["spec"]
        self.assertEqual(pod["restartPolicy"], "Never")
        self.assertIn(f"--shard=$(SHARD)/{job['completions']}", pod["containers"][0]["args"])

    def test_the_allocation_takes_one_room_of_the_fleet_on_a_busy_server_first(self):
        self.assertEqual(self.allocation["kind"], "GameServerAllocation")
        wanted = self.allocation["spec"]
        self.assertEqual(wanted["counters"], {"rooms": {"action": "Increment", "amount": 1}})
        self.assertEqual(wanted["selectors"], [
            {"matchLabels": {"agones.dev/fleet": self.fleet["metadata"]["name"]},
             "gameServerState": state, "counters": {"rooms": {"minAvailable": 1}}}
            for state in ("Allocated", "Ready")
        ])
        (container,) = self.game_server["template"]["spec"]["containers"]
        capacity = self.game_server["counters"]["rooms"]["capacity"]
        self.assertIn(f"--max-rooms={capacity}", container["args"])
