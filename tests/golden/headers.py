"""What a compiler makes of a set of public headers, read from its debugging information."""

import re

from elftools.elf.elffile import ELFFile

# The engine allocates these and lends a pointer, so they may grow without a `struct_size`.
LENT = {"ls_context", "ls_chunk", "ls_index"}
# No caller's memory and no fingerprint depends on these, so they may rise.
RISING = re.compile("LS_MODULE_ABI|LS_MAX_(?!PLAYER|WORKERS|NAME_BYTES|FIELD_OPTIONS).*")
QUALIFIERS = {"DW_TAG_const_type": "const", "DW_TAG_pointer_type": "*", "DW_TAG_volatile_type": "v"}


def attribute(entry, name):
    found = entry.attributes.get(f"DW_AT_{name}")
    value = found.value if found else None
    return value.decode() if isinstance(value, bytes) else value


def type_of(entry):
    if "DW_AT_type" not in entry.attributes:
        return "void"
    kind = entry.get_DIE_from_attribute("DW_AT_type")
    if name := attribute(kind, "name"):
        return name
    parts = list(kind.iter_children())
    if kind.tag in QUALIFIERS:
        return f"{type_of(kind)} {QUALIFIERS[kind.tag]}"
    if kind.tag == "DW_TAG_array_type":
        return type_of(kind) + "".join(f"[{attribute(part, 'upper_bound')}]" for part in parts)
    if kind.tag == "DW_TAG_subroutine_type":
        return f"{type_of(kind)} ({', '.join(map(type_of, parts))})"
    return str(members_of(kind))


def members_of(struct):
    return {
        attribute(member, "name"): (attribute(member, "data_member_location"), type_of(member))
        for member in struct.iter_children()
    }


class Headers:
    """`names` has each function, typedef and enumerator, and `structs` each size and member."""

    def __init__(self, case, *folders):
        paths = [path for folder in folders for path in sorted(folder.glob("lockstep/*.h"))]
        # It defines public macros, such as LS_API, which common.h passes on.
        compiler = [path for top in folders for path in top.glob("lockstep/detail/compiler.h")]
        kit = [path for folder in folders for path in sorted(folder.glob("lockstep/kit/*.h"))]
        text = "".join(path.read_text() for path in paths + compiler + kit)
        functions = re.findall(r"^LS_(?:API|INLINE|KIT) [^;(]*?(\w+)\(", text, re.M)
        numbers = re.findall(r"^#define (LS_(?!PP_)\w+) (?:\(?\(?\d|\(?U?INT)", text, re.M)
        # A macro's shape: its parameters without their names.
        self.macros = {
            name: re.sub(r"[\w ]", "", rest) if rest else re.findall(f'{name} (".*")', text)
            for name, rest in re.findall(r"^#define (LS_(?!PP_|VERSION)\w+)(\(.*?\))?", text, re.M)
        }
        case.write("probe.c", "\n".join([
            *(f"#include <lockstep/{path.name}>" for path in paths),
            *(f"__typeof__({name}) *probe_{name};" for name in functions),
            *(f"enum {{ probe_{name} = {name} }};" for name in numbers),
        ]))
        includes = [f"-I{folder}" for folder in folders]
        case.call("cc", "-std=c11", "-gdwarf-4", "-fno-eliminate-unused-debug-types", "-shared",
                  "-fPIC", *includes, "probe.c", "-o", "probe.so")
        self.names, self.structs = {}, {}
        with open(case.folder / "probe.so", "rb") as file:
            for unit in ELFFile(file).get_dwarf_info().iter_CUs():
                for entry in unit.iter_DIEs():
                    self._take(entry, (attribute(entry, "name") or "").removeprefix("probe_"))

    def _take(self, entry, name):
        if not re.match("(?i)ls_(?!pp_)", name):
            return
        if entry.tag == "DW_TAG_enumerator":
            self.names[name] = attribute(entry, "const_value")
        elif entry.tag in ("DW_TAG_variable", "DW_TAG_typedef"):
            self.names[name] = type_of(entry)
        elif entry.tag == "DW_TAG_structure_type" and attribute(entry, "byte_size"):
            self.structs[name] = (attribute(entry, "byte_size"), members_of(entry))

    def breaks_in(self, later):
        """What a program that was written or built against these would trip on in `later`."""
        for name, was in self.macros.items():
            if later.macros.get(name) != was:
                yield f"{name} is gone, or has another form"
        for name, was in self.names.items():
            now = later.names.get(name)
            if now != was and not (RISING.fullmatch(name) and now and now > was):
                yield f"{name} was {was}, and is {now}"
        for name, (size, members) in self.structs.items():
            size_now, members_now = later.structs.get(name, (0, {}))
            for member, was in members.items():
                if members_now.get(member) != was:
                    yield f"{name}.{member} was {was}, and is {members_now.get(member)}"
            grows = "struct_size" in members or name in LENT
            if size_now != size and not grows:
                yield f"{name} cannot grow, and has {size_now} bytes in place of {size}"
            for member in members_now.keys() - members.keys():
                if (members_now[member][0] or 0) < size:
                    yield f"{name}.{member} is new, and lies where older programs have padding"
