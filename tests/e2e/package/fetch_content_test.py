"""A game that fetches Lockstep from a git URL, with the guide's lines."""

import os
import shutil

from harness import SOURCE, Case
from installed import BUILD_PATIENCE_S, guide_blocks, replace_once


class FetchContent(Case):
    def commit_the_working_tree(self):
        origin = self.folder / "origin"
        for name in ("cmake", "shared", "protocol", "server", "client"):
            shutil.copytree(
                SOURCE / name, origin / name, ignore=shutil.ignore_patterns("node_modules")
            )
        shutil.copy(SOURCE / "CMakeLists.txt", origin)
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in (["init", "-b", "main"], ["add", "."], ["commit", "--no-gpg-sign", "-mAll"]):
            self.call("git", *identity, *step, cwd=origin)
        return origin.as_uri()

    def test_the_template_builds_and_passes_with_no_install(self):
        url = self.commit_the_working_tree()
        self.lockstep("new", ".")
        (fetch,) = [text for kind, text in guide_blocks() if kind == "cmake"]
        replace_once(self.folder / "CMakeLists.txt", "find_package(Lockstep REQUIRED)\n", fetch)
        self.call(
            *("cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None"),
            *(f"-DLOCKSTEP_GIT_URL={url}", "-DLOCKSTEP_GIT_TAG=main"),
        )
        self.call(
            *("cmake", "--build", "build", "--target", "game", "game_test"),
            *("--parallel", os.cpu_count()),
            timeout_s=BUILD_PATIENCE_S,
        )
        self.assertIn("Total Tests: 3", self.call("ctest", "--test-dir", "build", "-N").stdout)
        self.call("ctest", "--test-dir", "build", "-R", "rules", "--no-tests=error")
