"""The engine's examples do what their comments say."""

from harness import BUILD, Case, module

GAME = ("--game", module("orchard"))


class Examples(Case):
    def setUp(self):
        super().setUp()
        self.lockstep("run", *GAME, "--ticks", "120", "--record", "orchard.lsrec")

    def dump(self, tick):
        return self.lockstep("dump", "orchard.lsrec", *GAME, "--tick", tick, "--json").last

    @staticmethod
    def column(state, component):
        return [entity[component] for entity in state["entities"] if component in entity]

    def test_the_orchard_is_deterministic(self):
        self.lockstep("verify", "orchard.lsrec", *GAME, "--workers", "7")
        self.lockstep("check", *GAME, "--ticks", "110")

    def test_the_orchard_has_seasons(self):
        autumn, frost, thaw, spring = (self.dump(tick) for tick in (69, 70, 99, 100))
        pests = self.column(autumn, "Aphids") + self.column(autumn, "Mildew")
        self.assertGreater(max(each["pest"]["strength"] for each in pests), 10)
        self.assertGreaterEqual(frost["singletons"]["Almanac"]["pests_frozen"], len(pests))
        self.assertEqual(self.column(thaw, "Aphids"), [])

        def heights(state):
            return sorted(tree["height"] for tree in self.column(state, "Tree"))

        self.assertEqual(heights(autumn), heights(thaw))
        self.assertGreater(sum(heights(spring)), sum(heights(thaw)))
        self.assertEqual(spring["singletons"]["Heights"],
                         {"least": heights(spring)[0], "most": heights(spring)[-1]})
        self.assertEqual(spring["singletons"]["Champion"]["fruit"],
                         max(tree["fruit"] for tree in self.column(spring, "Tree")))

    def test_the_embedder_sees_what_the_command_line_does(self):
        output = self.call(BUILD / "bin" / "example_embed", GAME[1], "Tree", "height").stdout
        _, first, again, total, executor = (line.split() for line in output.splitlines())
        state = self.dump(120)
        self.assertEqual([first[3], again[3]], [state["hash"]] * 2)
        heights = [tree["height"] for tree in self.column(state, "Tree")]
        self.assertEqual(total, ["count", "256", "total", str(sum(heights))])
        self.assertGreater(int(executor[1]), 0)
        self.assertEqual(executor[3], state["singletons"]["Almanac"]["harvested"])
        self.assertGreater(int(executor[3]), 0)

    def test_tuning_and_a_json_save_change_no_hash(self):
        cleared, *plays = self.call(BUILD / "bin" / "example_springs").stdout.splitlines()
        self.assertEqual(cleared, "cleared to 0")
        self.assertEqual(plays, [plays[0]] * 3)
        self.assertRegex(plays[0], r"^hash [0-9a-f]{16} highest [01]\.\d+$")
