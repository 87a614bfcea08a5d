"""What end-to-end tests share: the built programs, a temporary folder, and child processes."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LOCKSTEP_BUILD", SOURCE / "build" / "release")).resolve()
LOCKSTEP = BUILD / "bin" / "lockstep"
CLIENT = BUILD / "bin" / "lockstep-client"
# "address", "thread" or "": a sanitized build is slower, so tests may do less in it.
SANITIZER = os.environ.get("LOCKSTEP_SANITIZER", "")
# Only a failing test waits this long.
PATIENCE_S = 120

SANITIZER_REPORTS = ("Sanitizer:", "runtime error:")


def module(name):
    """The path of the test game that lockstep_add_game(<name> ...) built."""
    return BUILD / "games" / f"{name}.so"


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_until(condition, what="the condition"):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value


def poll_until(clients, condition):
    """The same, for clients of tests/e2e/protocol/client.py, which must stay connected."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        for client in clients:
            assert client.connected and time.monotonic() < deadline, client.messages[1:]
            client.poll()
    return value


class Process:
    """A child whose output is collected while it runs."""

    def __init__(self, command, cwd, env=None, stdin=None):
        self.command = [str(word) for word in command]
        self._stdout, self._stderr = [], []
        with tempfile.TemporaryFile() as given:
            given.write(stdin.encode() if isinstance(stdin, str) else stdin or b"")
            given.seek(0)
            self.child = subprocess.Popen(
                self.command,
                cwd=cwd,
                env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                errors="replace",
            )
        self.pid = self.child.pid
        self._readers = [
            threading.Thread(target=self._collect, args=pair, daemon=True)
            for pair in ((self.child.stdout, self._stdout), (self.child.stderr, self._stderr))
        ]
        for reader in self._readers:
            reader.start()

    @staticmethod
    def _collect(pipe, lines):
        with pipe:
            for line in pipe:
                lines.append(line)

    def __str__(self):
        return (
            f"{' '.join(self.command)}\nstatus: {self.status}\n"
            f"stdout: {self.stdout[-2000:]}\nstderr: {self.stderr[-6000:]}"
        )

    @property
    def status(self):
        """None while it runs; minus the signal that ended it."""
        return self.child.poll()

    @property
    def stdout(self):
        return "".join(self._stdout)

    @property
    def stderr(self):
        return "".join(self._stderr)

    @property
    def lines(self):
        """Stdout so far, as JSON Lines."""
        return [json.loads(line) for line in list(self._stdout)]

    @property
    def last(self):
        return json.loads(self._stdout[-1])

    def wait_for_line(self, accepts=lambda line: True, **members):
        """The first JSON line that has these members and that `accepts` is true for."""
        seen = 0

        def search():
            nonlocal seen
            ended = not self._readers[0].is_alive()
            while seen < len(self._stdout):
                line = json.loads(self._stdout[seen])
                seen += 1
                if members.items() <= line.items() and accepts(line):
                    return line
            if ended:
                raise AssertionError(f"ended with no line that has {members}: {self}")
            return None

        return wait_until(search, f"a line that has {members} from {self.command}")

    def wait(self, status=0, timeout_s=PATIENCE_S):
        """Waits for the end, and checks the exit status unless `status` is None."""
        try:
            self.child.wait(timeout_s)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"did not end: {self}") from None
        for reader in self._readers:
            reader.join(PATIENCE_S)
        # A sanitizer exits with 1, which would pass for one of our own answers.
        if any(report in self.stderr for report in SANITIZER_REPORTS):
            raise AssertionError(f"a sanitizer reported a fault: {self}")
        if status is not None and self.status != status:
            raise AssertionError(f"expected status {status}: {self}")
        return self

    def stop(self, how=signal.SIGINT, status=0):
        self.child.send_signal(how)
        return self.wait(status)

    def kill(self):
        return self.stop(signal.SIGKILL, None)


class Server(Process):
    """`lockstep serve` or `lockstep replay`, once it listens."""

    def await_listening(self):
        listening = self.wait_for_line(event="listening")
        self.port, self.http_port = listening["port"], listening["http_port"]
        self.address = f"127.0.0.1:{self.port}"
        return self

    def events(self, event, **members):
        """The events of that kind so far that have these members."""
        return [line for line in self.lines if {"event": event, **members}.items() <= line.items()]


class Case(unittest.TestCase):
    """Each test has its own `folder`. Children run there, and end with the test."""

    maxDiff = 4000

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="lockstep-test-"))
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *command, env=None, stdin=None, cwd=None, kind=Process):
        process = kind(command, cwd or self.folder, env, stdin)
        self.addCleanup(process.kill)
        return process

    def call(self, *command, status=0, timeout_s=PATIENCE_S, **options):
        """Runs any program to its end."""
        return self.start(*command, **options).wait(status, timeout_s)

    def lockstep(self, *arguments, **options):
        return self.call(LOCKSTEP, *arguments, **options)

    def client(self, *arguments, **options):
        return self.call(CLIENT, *arguments, **options)

    def serve(self, *arguments, command="serve", program=LOCKSTEP, env=None):
        """Starts a server on free loopback ports, unless the arguments name the ports."""
        ports = [f"{flag}=0" for flag in ("--port", "--http-port") if flag not in arguments]
        server = self.start(program, command, "--json", *ports, *arguments, env=env, kind=Server)
        return server.await_listening()
