"""Checks that the public headers need no GNU extension without gcc or clang: check_headers.py ROOT.

MSVC is not at hand, and clang accepts extensions even when it acts as MSVC. So each source is
preprocessed as MSVC would see it and searched for compilers' own words, and is then compiled as
strict C11 and C++17.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

LANGUAGES = {"C11": ["-xc", "-std=c11"], "C++17": ["-xc++", "-std=c++17"]}
# All that a public header may include besides its own kind.
STANDARD_HEADERS = "float.h limits.h math.h stdbool.h stddef.h stdint.h string.h".split()
AS_MSVC = "#undef __GNUC__\n#undef __clang__\n#define _MSC_VER 1930\n#define _WIN32 1\n"
STRICT = ["-fsyntax-only", "-pedantic-errors", "-Werror=vla", "-Wno-unused-value"]
OWN_WORD = re.compile(r"\b(?!__declspec\b)(__\w+|typeof|asm|_Atomic|_Complex)\b|#\s*pragma.*")
# These declare systems, and say that they need gcc or clang.
GAME_HEADERS = {"game.h", "kit.h", "spatial.h", "systems.h"}
# The check must refuse each of these, in both languages.
CONTROLS = [
    "int f(void) __attribute__((cold));",
    "int f(unsigned x) { return __builtin_ctz(x); }",
    "int f(int x) { return ({ x; }); }",
    "int f(int x) { return x ?: 1; }",
    "int f(int x) { int items[x]; return items[0] = 1; }",
    "#include <unistd.h>\nint x;",
]


def fault_of(source: str, flags: list[str], stubs: Path) -> str:
    def clang(text: str, *more: str) -> subprocess.CompletedProcess[str]:
        command = ["clang", *flags, *more, "-"]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

    seen = clang(AS_MSVC + source, "-E", "-P", "-nostdinc", f"-isystem{stubs}")
    if seen.returncode:
        return seen.stderr
    for line in seen.stdout.splitlines():
        if word := OWN_WORD.search(line):
            return f"`{word[0]}` in: {line.strip()[:300]}"
    standard = "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS)
    compiled = clang(standard + AS_MSVC + source, *STRICT)
    return compiled.stderr if compiled.returncode else ""


def main() -> int:
    root = Path(sys.argv[1])
    folders = [root / "shared" / "include", root / "client" / "include"]
    headers = [path.name for folder in folders for path in sorted(folder.glob("lockstep/*.h"))]
    sources = {name: f"#include <lockstep/{name}>\n" for name in headers}
    sources["portable.c"] = (root / "tests" / "headers" / "portable.c").read_text()
    faults = []
    with tempfile.TemporaryDirectory() as stubs:
        for name in STANDARD_HEADERS:
            (Path(stubs) / name).touch()
        for language, flags in LANGUAGES.items():
            flags = flags + [f"-I{folder}" for folder in folders]
            for name, source in sources.items():
                fault = fault_of(source, flags, Path(stubs))
                if name in GAME_HEADERS and "need gcc or clang" not in fault:
                    faults.append(f"{name} as {language} does not say that it needs gcc or clang")
                elif name not in GAME_HEADERS and fault:
                    faults.append(f"{name} as {language}: {fault}")
            missed = [source for source in CONTROLS if not fault_of(source, flags, Path(stubs))]
            faults += [f"the check itself passes this as {language}: {it}" for it in missed]
    print("\n".join(faults) or f"{len(headers)} headers need no GNU extension, or say that they do")
    return 1 if faults or not headers else 0


if __name__ == "__main__":
    sys.exit(main())
