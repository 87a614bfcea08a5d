"""Reading 10,000 interpolated positions from C#, against the same call in C."""

import os
import subprocess

import toolchain
from harness import module

TARGET = 1.5


def main():
    toolchain.cc("libbench.so", toolchain.HERE / "bench.c", f"-L{toolchain.NATIVE}",
                 "-llockstep-client")
    program = toolchain.program("Bench", toolchain.HERE / "Bench.cs")
    for name, runtime in toolchain.RUNTIMES.items():
        *lines, allocated = subprocess.check_output(
            [runtime, program, module("armies")], text=True,
            env={**os.environ, **toolchain.ENVIRONMENT}).splitlines()
        rounds = [[float(word) for word in line.split()] for line in lines]
        in_c, in_bulk, singly = (min(times) for times in zip(*rounds))
        print(f"{name}: C {in_c:.0f} us, C# {in_bulk:.0f} us, a ratio of {in_bulk / in_c:.2f} "
              f"(the target is {TARGET}). A call for each entity takes {singly:.0f} us. "
              f"A frame allocates {allocated} bytes.")


if __name__ == "__main__":
    main()
