"""A program under a pseudo-terminal, read through a terminal emulator."""

import fcntl
import os
import select
import struct
import subprocess
import termios

import pyte
from harness import wait_until


class Terminal:
    def __init__(self, command, env):
        self.master, self.slave = os.openpty()
        self.modes = termios.tcgetattr(self.slave)
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.resize(24, 80)
        inherited = {key: value for key, value in os.environ.items()
                     if key not in ("LINES", "COLUMNS", "NO_COLOR")}
        self.child = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=self.slave, stdout=self.slave, stderr=self.slave,
            env={**inherited, "TERM": "screen-256color", "LC_ALL": "C.UTF-8", **env})

    def close(self):
        self.child.kill()
        self.child.wait()
        os.close(self.slave)
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def lines(self):
        while self.master is not None and select.select([self.master], [], [], 0)[0]:
            data = os.read(self.master, 65536)
            self.output += data
            self.stream.feed(data)
        return self.screen.display

    def until(self, condition, what):
        try:
            return wait_until(lambda: (self.lines(), condition())[1], what)
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), *self.lines()])) from None

    def find(self, text):
        """The row and column where `text` shows, or None."""
        return next(((row, line.index(text)) for row, line in enumerate(self.lines())
                     if text in line), None)

    def expect(self, text):
        return self.until(lambda: self.find(text), repr(text))

    def type(self, keys):
        os.write(self.master, keys.encode("latin-1"))

    def mouse(self, *events):
        """Each is (button, row, column): 0 is left, 2 right and 3 a release."""
        self.type("".join("\x1b[M" + chr(32 + button) + chr(33 + column) + chr(33 + row)
                          for button, row, column in events))

    def wait(self):
        self.until(lambda: self.child.poll() is not None, "the client to end")
        self.lines()
        return self.child.returncode
