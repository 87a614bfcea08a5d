"""A game with as many systems as the manual allows is built, run, checked and verified."""

from harness import SOURCE, Case

HEAD = """#include <lockstep/game.h>
LS_COMPONENT(Trail, (u32, steps));
static void start(ls_context *cx) { LS_SPAWN(cx, LS_DEFAULTS(Trail)); }
"""
# A system adds its step only when all those before it have added theirs.
SYSTEM = "LS_SYSTEM(s{0}, (write, Trail, it)) {{ it->steps += it->steps % 1024 == {0}; }}\n"


class ManySystems(Case):
    def build(self, count):
        names = ", ".join(f"s{number}" for number in range(count))
        self.write("many.c", HEAD + "".join(map(SYSTEM.format, range(count))) +
                   f'LS_GAME(.name = "many", .start = start, LS_SYSTEMS({names}));\n')
        self.call("cc", "-shared", "-fPIC", f"-I{SOURCE}/shared/include", "many.c",
                  "-o", "many.so", timeout_s=600)

    def test_1024_systems_run_in_order(self):
        self.build(1024)
        game = "--game", "./many.so"
        self.lockstep("run", *game, "--ticks", 3, "--record", "a.lsrec")
        self.lockstep("verify", "a.lsrec", *game)
        (entity,) = self.lockstep("dump", "a.lsrec", *game, "--tick", 3).last["entities"]
        self.assertEqual(entity["Trail"]["steps"], 3 * 1024)
        self.assertEqual(len(self.lockstep("schedule", *game, "--json").lines), 1024)
        report = self.lockstep("check", *game, "--ticks", 2, "--json").last
        self.assertEqual((report["ok"], report["never_changed"]), (True, []))
