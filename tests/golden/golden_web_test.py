"""Today's browser library gives each release's answers to that release's transcripts."""

import shutil

from release import HERE, RELEASES, WEB_LIBRARY, GoldenCase, broken

COMMAND = "node {golden}/web_client.js {library} thin.wire Body x"


class Web(GoldenCase):
    def test_the_library_keeps_its_api(self):
        for release in self.each_release():
            self.assert_answers(release, lambda command: "{library}" in command)

    def differences(self, name, old, new):
        """What this change to a copy of the library does to its answer."""
        release = RELEASES[0]
        release.copy_stored(self.folder)
        library = shutil.copytree(WEB_LIBRARY, self.folder / "lib", dirs_exist_ok=True)
        shutil.copy(HERE.parents[1] / "package.json", library)  # It says that they are modules.
        before = release.answer(self, COMMAND, library=library)
        self.assertEqual(before["lines"][0]["client"]["phase"], "ended")
        text = (library / name).read_text()
        self.assertIn(old, text)
        (library / name).write_text(text.replace(old, new))
        return "\n".join(broken(before, release.answer(self, COMMAND, library=library)))

    def test_a_changed_member_or_framing_changes_the_answer(self):
        for name, old, new, complaint in (
            ("client.js", "bytesReceived", "bytesIn", "bytesReceived is gone"),
            ("client.js", "options.onNotice", "options.onEvent", "onNotice is gone"),
            ("client.js", '"lockstep"', '"lockstep2"', "subprotocol was"),
            ("mirror.js", "get entityCount", "get count", "entityCount is gone"),
        ):
            self.assertIn(complaint, self.differences(name, old, new))

    def test_a_later_library_takes_the_earlier_protocol_and_schema(self):
        self.assertEqual(self.differences("schema.js", "FORMAT = 1;", "FORMAT = 2;"), "")
        self.assertEqual(self.differences("client.js", "PROTOCOL = 1;", "PROTOCOL = 2;"),
                         ".lines[0].sent.hello.protocol was 1, and is 2")
