"""What the bindings for other languages declare, read from their sources with no engine at hand."""

import re


def sources(root, *patterns):
    paths = sorted(path for pattern in patterns for path in root.glob(pattern))
    assert paths, patterns
    return [path.read_text() for path in paths]


def split_list(text):
    """The items between the commas that no bracket encloses."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([{<") - (character in ")]}>")
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return [" ".join(item.split()) for item in items if item.strip()]


def enumerators(text):
    found, value = {}, -1
    for item in split_list(text):
        name, _, given = item.partition(" = ")
        found[name] = value = int(given) if given else value + 1
    return found


def parameters(text):
    """As keys, so that a later release may add more, if they have defaults."""
    items = split_list(text)
    return {"required": sum("=" not in item for item in items), **dict(enumerate(items, 1))}


def gdscript(text):
    text = re.sub(r"(?m)\s*#.*$", "", text)
    found = {"extends": re.search(r"^extends (\w+)", text, re.M)[1]}
    for name, given in re.findall(r"^signal ([a-z]\w*)(.*)", text, re.M):
        found[f"signal {name}"] = given
    for name, items in re.findall(r"^enum (\w+) {(.*?)}", text, re.M | re.S):
        found[f"enum {name}"] = enumerators(items)
    for export, word, name, rest in re.findall(r"^(@export.*?)?(var|const) ([^\W_]\w*)(.*)", text,
                                               re.M):
        found[f"{word} {name}"] = "@export" * bool(export) + rest.rstrip(":")
    for name, given, result in re.findall(r"^(?:static )?func ([a-z]\w*)\((.*?)\) -> (.+?):$", text,
                                          re.M | re.S):
        found[f"func {name}"] = {"returns": result, **parameters(given)}
    return found


def godot(root):
    found = {
        re.search(r"^class_name (\w+)", text, re.M)[1]: gdscript(text)
        for text in sources(root, "client/godot/addon/*.gd")
    }
    (text,) = sources(root, "client/godot/extension/reading.c")
    for name, body in re.findall(r"^static variant (\w+)\(.*?\) {(.*?)^}", text, re.M | re.S):
        keys = re.findall(r'PUT_\w+\(.*, (\w+)\);|put\(&\w+, "(\w+)"', body)
        if keys:
            found[f"keys of {name}"] = dict.fromkeys(map("".join, keys), "key")
    return found


def statements(text):
    """Each declaration of a C# scope, as its head and its block, which may be None."""
    head, start, depth = "", 0, 0
    for place, character in enumerate(text):
        depth += (character == "{") - (character == "}")
        if character == "{" and depth == 1:
            head, start = text[start:place], place + 1
        elif character in ";}" and not depth:
            piece = text[start:place]
            pair = (head, piece) if character == "}" else (piece, None)
            yield " ".join(pair[0].split()), pair[1]
            start = place + 1


def csharp_scope(text, found, all_public=False):
    for head, block in statements(text):
        # Attributes say nothing that a caller's code relies on, apart from a struct's layout.
        head = re.sub(r"^(\[(?!\S*(FieldOffset|StructLayout))[^]]*\] ?)+", "", head)
        head = re.sub(r"\b(unsafe|partial) ", "", head)
        if head.startswith("namespace "):
            csharp_scope(block, found.setdefault(head, {}))
        elif not all_public and not re.match(r"(\[.*?\] )*public ", head):
            continue
        elif kind := re.match(r"[^(=]*?\b(class|struct|interface|enum) \w+",
                              re.sub(r"^(\[.*?\] )+", "", head)):
            members = found.setdefault(kind[0], {})
            if base := head.partition(" : ")[2]:
                members.update(dict.fromkeys((f": {it}" for it in split_list(base)), "base"))
            if kind[1] == "enum":
                members.update(enumerators(block))
            else:
                csharp_scope(block, members, all_public=kind[1] == "interface")
        else:
            head, arrow, _ = head.partition(" =>")
            # A constructor's call of another is part of its body.
            head = re.sub(r" : (this|base)\(.*", "", head)
            if head.endswith(")") or ") where " in head:
                found[head] = "method"
            elif arrow or block is not None:
                words = re.findall(r"(?:^|[;}])\s*(get|set|init)\b", block or "get")
                found[head] = dict.fromkeys(words, "accessor")
            else:
                first, *others = split_list(head)
                start = first.partition(" = ")[0].rpartition(" ")[0]
                found.update(dict.fromkeys([first, *(f"{start} {it}" for it in others)], "field"))


def csharp(*texts):
    """The public declarations of C# files."""
    found = {}
    for text in texts:
        noise = r'''\$"(?:{[^}]*}|\\.|[^"\\{])*"|"(?:\\.|[^"\\])*"|'\\?.'|//.*|^\s*#.*'''
        csharp_scope(re.sub(noise, "", text, flags=re.M), found)
    return found


def loader(root):
    """The WebAssembly loader's classes and options, and its calls into a game's file.

    Those calls are private, but a later loader makes them on the files of this release.
    """
    found = {}
    for text in sources(root, "client/web/lib/wasm.js", "client/web/lib/wasm_[clw]*.js"):
        for name, body in re.findall(r"^export class (\w+) {(.*?)^}", text, re.M | re.S):
            members = re.findall(r"^  ((?:[gs]et )?\w+)\((.*)\) {", body, re.M)
            found[name] = {member: parameters(given)["required"]
                           for member, given in members if member != "constructor"}
        for name, body in re.findall(r"@typedef {object} (\w+)(.*?)(?=@typedef|\*/)", text, re.S):
            keys = re.findall(r"@property {.*?} \[?(\w+)\]?(?! internal)\s", body, re.S)
            found[name] = dict.fromkeys(keys, "key")
        found.update(dict.fromkeys(re.findall(r"^export async function (\w+)", text, re.M), "call"))
    for text in sources(root, "[cs]*/*/wasm/*.[ch]"):
        for start, name, given in re.findall(
                r"^((?:LS_API|LS_JS_IMPORT\(\w+\)) [^;(]*?)(ls_js_\w+)\(([^)]*)\)", text, re.M):
            found[name] = [start.strip(), *(re.sub(r" ?\w+$", "", it) for it in split_list(given))]
    return found


def cmake(root):
    """The functions that a game's CMakeLists.txt calls, with their count of fixed arguments."""
    text = "".join(sources(root, "cmake/LockstepGame.cmake", "cmake/LockstepPage.cmake"))
    return {
        name: len(re.search(rf"^function\({name}(.*)\)", text, re.M)[1].split())
        for name in re.findall(r"^# (lockstep_\w+)\(<", text, re.M)
    }


def declarations(root):
    return {
        "godot": godot(root),
        "csharp": csharp(*sources(root, "client/csharp/Runtime/*.cs")),
        "loader": loader(root),
        "cmake": cmake(root),
    }
