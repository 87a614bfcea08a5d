"""The card game of examples/cards: its rules, its embedder, and what its clients are shown."""

import json
import re

from harness import BUILD, Case, module

GAME = ("--game", module("cards"))
DECK = list(range(1, 33))


def card_names(cards):
    return " ".join(f"{(card - 1) % 8 + 1}{'CDHS'[(card - 1) // 8]}" for card in cards)


def hands_of(state):
    return {entity["Hand"]["seat"]: entity["Hand"]["cards"] for entity in state["entities"]}


class Cards(Case):
    def dump(self, recording, tick):
        """The whole state, in which every card must be in exactly one place."""
        state = self.lockstep("dump", recording, *GAME, "--tick", tick, "--json").last
        table, deck = (state["singletons"][name] for name in ("Table", "Deck"))
        held = [card for hand in hands_of(state).values() for card in hand]
        self.assertEqual(sorted(held + deck["cards"] + table["discards"]), DECK)
        self.assertEqual(table["deck_size"], len(deck["cards"]))
        return state


class Rules(Cards):
    def play(self, players, *lines):
        joins = [{"tick": 1, "player": p, "join": True, "name": f"p{p}"} for p in range(players)]
        return self.lockstep(
            *("run", *GAME, "--inputs", "-", "--ticks", 40, "--set", "turn_ticks=10"),
            *("--record", "match.lsrec", "--json"),
            stdin="\n".join(json.dumps(line) for line in (*joins, *lines)),
        ).last

    def seen_at(self, tick):
        """Whose turn it is, and the size of each hand."""
        state = self.dump("match.lsrec", tick)
        sizes = {seat: len(cards) for seat, cards in hands_of(state).items()}
        return state["singletons"]["Table"]["seat_to_move"], sizes

    def test_check_finds_nothing(self):
        self.assertEqual(self.lockstep("check", *GAME, "--json").last["findings"], [])

    def test_bots_bring_it_to_an_end(self):
        for bots in (2, 3, 4):
            run = self.lockstep("run", *GAME, "--bots", bots, "--ticks", 9000, "--json")
            self.assertTrue(run.last["ended"])

    def test_a_player_who_runs_out_of_time_draws(self):
        self.play(2, {"tick": 5, "player": 1, "order": "Draw"})
        self.assertEqual(self.seen_at(10), (0, {0: 5, 1: 5}))
        self.assertEqual(self.seen_at(11), (1, {0: 6, 1: 5}))

    def test_a_leaver_passes_the_turn_and_hands_nothing_down(self):
        run = self.play(
            3,
            {"tick": 2, "player": 0, "leave": True},
            {"tick": 2, "player": 0, "join": True},
            {"tick": 4, "player": 1, "leave": True},
        )
        self.assertEqual(self.seen_at(2), (1, {1: 5, 2: 5}))
        self.assertEqual(run["ticks"], 4)
        self.assertEqual(run["result"], {"winner": 2, "name": "p2", "turns": 2})

    def test_a_join_and_a_leave_in_one_tick_leave_no_hand(self):
        self.play(3, {"tick": 1, "player": 2, "leave": True})
        self.assertEqual(self.seen_at(1), (0, {0: 5, 1: 5}))


class Embedder(Cards):
    def test_the_log_replays_to_the_same_hash_after_looking_ahead(self):
        hashes = set()
        for seed in (1, 2, 3):
            output = self.call(BUILD / "bin" / "cards_embedder", GAME[1], seed).stdout
            result, played, replayed = output.splitlines()
            ticks, final_hash, futures = re.fullmatch(
                r"played (\d+) ticks to hash (\w{16}), and tried (\d+) futures", played
            ).groups()
            self.assertEqual(replayed, f"replayed {ticks} ticks to hash {final_hash}")
            self.assertGreater(int(futures), 0)
            # One tick seats the players. Any other without a turn would be a refused move.
            self.assertRegex(result, rf"^(planner|simple|nobody) won after {int(ticks) - 1} turns$")
            hashes.add(final_hash)
        self.assertEqual(len(hashes), 3)

    def test_the_module_of_another_game_is_named(self):
        refused = self.call(BUILD / "bin" / "cards_embedder", module("life"), status=1)
        self.assertIn("`life` does not know the type `Table`", refused.stderr)


class Clients(Cards):
    def check_all_that_was_shown(self, seat, output, recording):
        """Each view has the seat's true hand, and only the sizes of the other and of the deck."""
        views = re.findall(r"^tick (\d+), turn .*\n((?:  .*\n)+)", output, re.M)
        self.assertGreater(len(views), 5)
        for tick, shown in views:
            state = self.dump(recording, tick)
            table = state["singletons"]["Table"]
            expected = [
                f"  discards: [{card_names(table['discards'])}]",
                f"  deck of {table['deck_size']}: []",
            ]
            for owner, cards in sorted(hands_of(state).items()):
                visible = cards if owner == seat else []
                expected.append(f"  seat {owner} holds {len(cards)}: [{card_names(visible)}]")
            self.assertEqual(shown.splitlines(), expected, f"seat {seat} at tick {tick}")

    def test_a_room_of_another_game_refuses(self):
        server = self.serve("--game", "life")
        refused = self.call(BUILD / "bin" / "cards_client", server.address, "ada", status=1)
        self.assertRegex(refused.stderr, "life.*cards|cards.*life")

    def test_two_clients_finish_a_match_and_see_only_their_own(self):
        server = self.serve(
            *(*GAME, "--seed", 3, "--players", 2, "--tick-rate", 60, "--set", "turn_ticks=9000")
        )
        program = BUILD / "bin" / "cards_client"
        ada = self.start(program, server.address, "ada", "--cheat")
        server.wait_for_line(event="joined", player=0)
        bob = self.start(program, server.address, "bob")
        outputs = [client.wait().stdout for client in (ada, bob)]
        ended = server.wait_for_line(event="room_ended")
        server.stop()

        recording = ended["recording"]
        verified = self.lockstep("verify", recording, *GAME, "--require-complete", "--json").last
        self.assertEqual(verified["hash"], ended["hash"])
        self.assertEqual(hands_of(self.dump(recording, ended["ticks"]))[1], [])
        self.assertEqual((ended["result"]["winner"], ended["result"]["name"]), (1, "bob"))
        for seat, output in enumerate(outputs):
            verb = "won" if seat == ended["result"]["winner"] else "did not win"
            self.assertIn(f"\n{verb} after {ended['result']['turns']} turns\n", output)
            self.check_all_that_was_shown(seat, output, recording)
        refusals = [re.findall(r"refused (.*)", output) for output in outputs]
        self.assertEqual(refusals, [["seat 0: you do not hold that card"], []])
