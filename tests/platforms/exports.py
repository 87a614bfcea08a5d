"""What the libraries of a Windows or macOS build export: exports.py FOLDER checks one."""

import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
ENGINE_HEADERS = list((SOURCE / "shared/include/lockstep").glob("*.h"))
CLIENT_HEADERS = [SOURCE / "shared/include/lockstep/common.h",
                  *(SOURCE / "client/include/lockstep").glob("*.h")]


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def declared(headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"^LS_API [^;(]*?(\w+)\(", text, re.M))


def exported(path):
    if path.suffix == ".dll":
        table = output("x86_64-w64-mingw32-objdump", "-p", path).split("Name Pointer] Table")[-1]
        return set(re.findall(r"^\s+\[ *\d+\] (\S+)$", table.split("\n\n")[0], re.M))
    names = output("llvm-nm-19", "--extern-only", "--defined-only", "--just-symbol-name", path)
    # The linker adds these two.
    return {name[1:] for name in names.split()} - {"__dso_handle", "_mh_dylib_header"}


def faults(folder):
    for name, headers in (("lockstep", ENGINE_HEADERS), ("lockstep-client", CLIENT_HEADERS)):
        (path,) = [*folder.glob(f"bin/{name}.dll"), *folder.glob(f"lib/lib{name}.dylib")]
        if difference := exported(path) ^ declared(headers):
            yield f"{path} and its headers differ in {len(difference)}: {sorted(difference)[:9]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
