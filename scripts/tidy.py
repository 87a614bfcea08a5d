"""Runs clang-tidy once on each source file of a build: tidy.py BUILD_FOLDER JOBS."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def write_database(build: Path, folder: Path) -> list[Path]:
    """Keeps one compile command for each file, and none for generated files."""
    commands = json.loads((build / "compile_commands.json").read_text())
    by_file = {Path(command["file"]): command for command in commands}
    kept = {path: command for path, command in by_file.items() if build not in path.parents}
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(json.dumps(list(kept.values())))
    return list(kept)


def is_clean(database: Path, source: Path) -> bool:
    command = ["clang-tidy", "--quiet", "-p", str(database), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    build, jobs = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    database = build / "tidy"
    sources = write_database(build, database)
    with ThreadPoolExecutor(jobs) as pool:
        clean = list(pool.map(lambda source: is_clean(database, source), sources))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    return 0 if clean and all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
