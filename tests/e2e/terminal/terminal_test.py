"""`lockstep-client play` on a terminal."""

import re
import signal
import termios

from harness import CLIENT, SANITIZER_REPORTS, Case, module
from pseudo_terminal import Terminal

ENTER_SCREEN, LEAVE_SCREEN = b"\x1b[?1049h", b"\x1b[?1049l"
MOUSE_ON, MOUSE_OFF = b"\x1b[?1000h", b"\x1b[?1000l"
HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


class Play(Case):
    def host(self, game, *arguments):
        self.server = self.serve("--game", game, "--record", self.folder, *arguments)

    def play(self, *arguments, room="main", **env):
        terminal = Terminal([CLIENT, "play", f"{self.server.address}/{room}", *arguments], env)
        self.addCleanup(terminal.close)
        return terminal

    def recorded(self, terminal, accepts, typing=""):
        """Waits until the server has recorded an input that `accepts` is true for."""
        def search():
            if typing:
                terminal.type(typing)
            recording = next(self.folder.glob("**/*.lsrec"))
            return next(filter(accepts, self.lockstep("inputs", recording).lines[1:]), None)
        return terminal.until(search, "an input to be recorded")

    def assert_restored(self, terminal, status):
        self.assertEqual(terminal.wait(), status, terminal.output[-2000:])
        self.assertEqual(termios.tcgetattr(terminal.slave), terminal.modes)
        output = terminal.output
        for taken, given_back in ((ENTER_SCREEN, LEAVE_SCREEN), (MOUSE_ON, MOUSE_OFF),
                                  (HIDE_CURSOR, SHOW_CURSOR)):
            self.assertGreater(output.rfind(given_back), output.rindex(taken))
        self.assertFalse(any(report.encode() in output for report in SANITIZER_REPORTS))

    def test_keys_fly_and_fire_in_arena(self):
        self.host("arena")
        terminal = self.play("--name", "Ada")
        terminal.expect("@")
        terminal.expect("Ada")
        terminal.type("s")
        held = self.recorded(terminal, lambda line: line.get("input", {}).get("move_y") == 1)
        self.assertEqual(held["input"]["aim"], 64)
        self.recorded(terminal, lambda line: line.get("input", {}).get("fire"), typing=" ")
        terminal.type("q")
        self.assert_restored(terminal, 0)
        self.recorded(terminal, lambda line: line.get("leave"))

    def test_clicks_and_keys_place_cells_in_life(self):
        self.host("life")
        terminal = self.play()
        terminal.expect("running")
        terminal.mouse((0, 14, 20), (3, 14, 20))
        placed = self.recorded(terminal, lambda line: line.get("order") == "Place")
        self.assertEqual((placed["x"], placed["y"]), (-2, 3))
        terminal.type("ii\t")
        glider = self.recorded(terminal, lambda line: line.get("order") == "Glider")
        self.assertEqual((glider["x"], glider["y"]), (-2, 1))

    def test_a_drag_selects_units_and_a_right_click_moves_them(self):
        self.host("armies", "--set", "units=200")
        for _ in range(2):  # The third seat is on the first team.
            self.play().expect("running")
        terminal = self.play()
        terminal.expect("team 1")
        terminal.until(lambda: any("o" in line[:48] for line in terminal.lines()[1:-2]), "units")
        terminal.type("f")
        terminal.expect("Nothing is selected")
        terminal.mouse((0, 1, 0), (3, 21, 47))
        terminal.until(lambda: "selected" in terminal.lines()[0], "a selection")
        terminal.mouse((2, 11, 24), (3, 11, 24))
        self.assertTrue(self.recorded(terminal, lambda line: line.get("order") == "Move")["units"])

    def test_skirmish_has_its_own_glyphs_and_team_names(self):
        self.host("skirmish")
        terminal = self.play()
        for text in ("@", "#####", "Blue: goals", "Red: kills"):
            terminal.expect(text)
        self.recorded(terminal, lambda line: line.get("input", {}).get("dash"), typing="r")

    def test_a_predicting_player_finds_the_rooms_game_and_plays_it(self):
        self.host("skirmish")
        terminal = self.play("--predict", "--lag", "100")
        terminal.expect("@")
        self.recorded(terminal, lambda line: line.get("input", {}).get("dash"), typing="r")

    def test_a_game_without_hints_is_playable_and_its_text_stays_text(self):
        self.host(module("graffiti"))
        terminal = self.play("--name", "\x1b[41mZoë\x07\u202e世")
        start = terminal.expect("@")
        for text in ("?[41mZoë??世", "* si?[2Jgn", "mot?]0;x?to", "he?[31mlp"):
            terminal.expect(text)
        terminal.type("d")
        terminal.expect("世 arrived?[5m")
        terminal.until(lambda: terminal.find("@") == (start[0], start[1] + 16), "the move")
        for raw in (b"\x1b[41m", b"\x07", b"\x1b]0;", b"\x1b[5m", "\u202e".encode()):
            self.assertNotIn(raw, terminal.output)

    def test_a_disabled_place_is_not_drawn_and_a_signed_aim_points_up(self):
        self.host(module("lamps"))
        terminal = self.play()
        terminal.expect("@")
        terminal.type("w")
        held = self.recorded(terminal, lambda line: line.get("input", {}).get("move_y") == -1)
        self.assertEqual(held["input"]["aim"], -64)
        self.assertEqual(sum(line[:48].count("o") for line in terminal.lines()[1:-2]), 1)

    def test_keys_pause_a_replay_and_seek_both_ways(self):
        self.lockstep("run", "--game", module("lamps"), "--ticks=9000", "--record=a.lsrec")
        self.server = self.serve("a.lsrec", "--game", module("lamps"), command="replay")
        terminal = self.play()
        terminal.expect("running")
        terminal.type("p")

        def paused_at():
            shown = re.search(r"paused  tick (\d+) ", terminal.lines()[0])
            return int(shown[1]) if shown else -1

        terminal.until(lambda: paused_at() >= 0, "the pause")
        start = paused_at()
        self.play().expect("running")  # On a timeline of its own.
        terminal.type("]")
        terminal.until(lambda: paused_at() >= start + 300, "ten seconds later")
        terminal.type("[")
        terminal.until(lambda: 0 <= paused_at() < start + 300, "ten seconds earlier")

    def test_a_rooms_name_stays_text(self):
        self.host(module("graffiti"))
        terminal = self.play(room="\x1b[41m<b>")
        terminal.expect("room ?[41m<b>")
        self.assertNotIn(b"\x1b[41m", terminal.output)

    def test_a_plain_terminal_gets_ascii_and_no_colour(self):
        self.host("arena")
        terminal = self.play("--name", "Zoë", LC_ALL="C", NO_COLOR="1")
        terminal.expect("Zo?")
        terminal.expect("@")
        self.assertTrue(terminal.output.isascii())
        self.assertNotIn(b"[38;5;", terminal.output)

    def test_it_follows_the_window_size(self):
        self.host(module("graffiti"))
        terminal = self.play()
        for rows, columns, avatar in ((24, 80, (11, 24)), (41, 132, (20, 50)), (1, 1, None),
                                      (13, 40, (6, 20))):
            terminal.resize(rows, columns)
            if avatar:
                terminal.until(lambda: terminal.find("@") == avatar and
                               terminal.lines()[-1].startswith("q quit"), f"{rows} rows")
        terminal.type("\x03")
        self.assert_restored(terminal, 0)

    def test_every_signal_restores_the_terminal(self):
        self.host(module("graffiti"))
        fatal = (signal.SIGABRT, signal.SIGUSR1, signal.SIGALRM, signal.SIGPIPE, signal.SIGRTMIN)
        for how in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, *fatal):
            with self.subTest(how):
                terminal = self.play("--spectate")
                terminal.expect("spectating")
                terminal.child.send_signal(how)
                self.assert_restored(terminal, -how if how in fatal else 0)

    def test_the_end_of_a_match_restores_it_and_prints_the_result(self):
        self.host(module("graffiti"), "--ticks", "5")
        terminal = self.play()
        self.assert_restored(terminal, 0)
        self.assertRegex(terminal.output.split(LEAVE_SCREEN)[-1], rb"ended at tick 5.*ov\\u009ber")

    def test_a_refusal_or_a_lost_server_restores_it_and_says_why(self):
        self.host(module("graffiti"))
        refused = self.play("--server-key", "ab" * 32)
        self.assert_restored(refused, 1)
        self.assertIn(b"not the pinned key", refused.output.split(LEAVE_SCREEN)[-1])
        lost = self.play("--reconnect-timeout", "0")
        lost.expect("@")
        self.server.kill()
        self.assert_restored(lost, 1)
        self.assertIn(b"connection was lost", lost.output.split(LEAVE_SCREEN)[-1])

    def test_a_closed_window_gives_up_the_seat(self):
        self.host(module("graffiti"))
        terminal = self.play()
        terminal.expect("@")
        terminal.hang_up()
        self.assertEqual(terminal.wait(), 0)
        self.recorded(terminal, lambda line: line.get("leave"))

    def test_without_a_usable_terminal_it_says_so(self):
        self.host(module("graffiti"))
        self.assertIn("needs a terminal", self.client("play", self.server.address, status=2).stderr)
        for name in ("dumb", "no-such-terminal"):
            terminal = self.play(TERM=name)
            self.assertEqual(terminal.wait(), 2)
            self.assertIn(b"set TERM", terminal.output)
