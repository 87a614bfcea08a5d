"""`check` catches and locates each game of the zoo, and passes the bundled games."""

from faults import BUNDLED, MATCH, SABOTAGE, reported_places, place, effective_faults
from harness import SOURCE, Case, module


class CheckTest(Case):
    def check(self, game, *flags, ticks=14, status=1):
        report = self.lockstep("check", "--game", module(game), "--ticks", ticks, "--json", *flags,
                               status=status).last
        self.assertEqual(report["ok"], not report["findings"])
        for finding in report["findings"]:
            self.assertTrue(finding["cause"] and finding["cure"])
        return report

    def only(self, game, *flags, **options):
        """The one finding, besides the writes to static variables."""
        (finding,) = [found for found in self.check(game, *flags, **options)["findings"]
                      if found["kind"] != "static_write"]
        return finding

    def test_a_cache_outside_the_world(self):
        finding = self.only("stale_cache")
        self.assertEqual(place(finding), (12, "trudge", "0v1", "Walker", "mood"))
        self.assertEqual((finding["reference"], finding["changed"]), (-108, -124))
        self.assertEqual(finding["trials"], ["restore"])
        self.assertIn("outside the world", finding["cause"])
        self.check("stale_cache", "--allow", "cached_cost", ticks=11, status=0)

    def test_a_static_counter_in_a_queued_spawn(self):
        finding = self.only("static_counter")
        self.assertEqual(place(finding), (4, "recruit", "new0", "Walker", "number"))
        self.assertEqual(finding["trials"], ["restore", "rollback", "second-match"])
        self.assertEqual(finding["part"], "command")

    def test_a_cache_that_expects_ticks_to_go_forward(self):
        finding = self.only("forward_cache")
        self.assertEqual(place(finding), (1, "sway", "0v1", "Walker", "mood"))
        self.assertEqual(finding["trials"], ["rollback", "second-match"])
        self.assertIn("rollback", finding["cause"])

    def test_the_wall_clock(self):
        difference, imported = self.check("wall_clock")["findings"]
        self.assertEqual(place(difference), (5, "daydream", "77v1", "Walker", "mood"))
        self.assertIn("clock", difference["cause"])
        self.assertEqual([imported[key] for key in ("kind", "detail", "tick", "system")],
                         ["import", "timespec_get", 5, "daydream"])
        text = self.lockstep("check", "--game", module("wall_clock"), "--ticks", 6, status=1).stdout
        self.assertIn("tick 5, system `daydream`: the first call of `timespec_get`", text)

    def test_a_pointer_order(self):
        finding = self.only("pointer_order")
        self.assertEqual(place(finding), (6, "choose", "40v1", "Walker", "mood"))
        self.assertIn("address", finding["cause"])

    def test_an_uninitialised_variable(self):
        finding = self.only("uninitialised")
        self.assertEqual(place(finding), (9, "recall", "1024v1", "Walker", "mood"))
        self.assertIn("uninitialised", finding["cause"])

    def test_unset_scratch_memory(self):
        finding = self.only("stale_scratch")
        self.assertEqual(place(finding), (3, "tally", None, "Census", "by_remainder[2]"))
        self.assertIn("uninitialised", finding["cause"])

    def test_a_data_race(self):
        finding = self.only("data_race")
        self.assertEqual((finding["system"], finding["field"]), ("queue_up", "mood"))
        self.assertIn("shuffle", finding["trials"])
        self.assertIn("data race", finding["cause"])

    def test_a_vector_path(self):
        report = self.check("vector_path", status=None)
        if "avx2" not in report["trials"]:
            self.skipTest("this CPU has only the scalar path")
        (finding,) = report["findings"]
        self.assertEqual(place(finding), (1, "average", "1v1", "Walker", "mood"))
        self.assertIn("vector path", finding["cause"])

    def test_another_build(self):
        against = ["--against", module("plain_char_unsigned")]
        finding = self.only("plain_char_signed", *against, "--set", "units=50", ticks=30)
        self.assertEqual(place(finding), (28, "brood", "21v1", "Walker", "mood"))
        self.assertEqual(finding["trials"], ["other-build"])
        self.assertIn("same game", self.lockstep("check", *against, status=2).stderr)

    def test_a_write_to_a_read_only_column(self):
        finding = self.only("const_write")
        self.assertEqual(finding["kind"], "undeclared_write")
        self.assertEqual(place(finding), (7, "peek", "2000v1", "Walker", "mood"))

    def test_a_nan_and_imports(self):
        nan, *imports = self.check("careless_maths")["findings"]
        self.assertEqual((nan["kind"], *place(nan)), ("nan", 4, "share", "9v1", "Walker", "energy"))
        self.assertEqual(sorted(finding["detail"] for finding in imports), ["rand", "sinf"])
        self.assertEqual({(found["tick"], found["system"]) for found in imports}, {(None, None)})

    def test_an_import_can_be_allowed(self):
        self.assertEqual(self.only("drift", ticks=2)["detail"], "getenv")
        self.check("drift", "--allow-import", "getenv", ticks=2, status=0)

    def test_a_crash(self):
        finding = self.only("crash", "--allow", "raise")
        self.assertEqual((finding["kind"], finding["tick"], finding["system"]),
                         ("failure", 3, "stumble"))

    def test_the_guide_shows_a_finding_as_it_is_printed(self):
        text = self.lockstep("check", "--game", module("stale_cache"), "--ticks", 12, status=1)
        finding = text.stdout.rsplit("\n\n", 1)[0]
        self.assertIn("Cure:", finding)
        self.assertIn(finding, (SOURCE / "docs" / "debugging.md").read_text())

    def test_the_bundled_games_are_clean(self):
        for name, flags in BUNDLED.items():
            with self.subTest(game=name):
                self.assertEqual(self.check(name, *flags, ticks=60, status=0)["ticks"], 60)

    def test_locates_faults_put_into_the_bundled_games(self):
        for name, flags in BUNDLED.items():
            for env in effective_faults(self, name, 3):
                with self.subTest(**env):
                    checked = self.lockstep("check", *SABOTAGE, *flags, *MATCH, "--json",
                                            "--allow", "*",
                                            env={**env, "SABOTAGE_IF_POISONED": 1}, status=1)
                    (finding,) = checked.last["findings"]
                    self.assertIn(place(finding), reported_places(checked.stderr))
