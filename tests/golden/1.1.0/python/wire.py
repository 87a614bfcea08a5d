"""Varints, the schema and packed values, from docs/protocol.md alone."""

import math
import struct
from types import SimpleNamespace

COMPONENT, SINGLETON, SETTINGS, INPUT = 1, 3, 4, 5
ENABLEABLE, HIDDEN = 1, 4
BOOL, U32, I64, U64, FIXED, F32, F64, ENTITY, STRUCT = 1, 7, 8, 9, 10, 11, 12, 13, 14
SINGLE, ARRAY, LIST, TEXT = range(4)
EVERYONE, OWNER, SERVER = range(3)
STEP, AUDIENCE, SEEN_BY, HINT = 3, 4, 6, 8
SCHEMA_FORMAT = 1
FORMATS = dict(enumerate("?bBhHiIqQifdQ", 1))


class Malformed(Exception):
    pass


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def signed(bits):
    return (bits >> 1) ^ -(bits & 1)


class Reader:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        if self.at > len(self.data):
            raise Malformed("cut short")
        return self.data[self.at - size : self.at]

    def integer(self, size):
        return int.from_bytes(self.take(size), "little")

    def varint(self):
        byte = self.integer(1)
        return byte if byte < 128 else byte & 127 | self.varint() << 7

    def text(self):
        return self.take(self.varint()).decode()

    def many(self, read):
        return [read(self) for _ in range(self.varint())]

    def rest(self):
        return self.data[self.at :]


class Field:
    def __init__(self, reader):
        self.name = reader.text()
        self.kind, self.shape, self.capacity = (reader.varint() for _ in range(3))
        self.nested = reader.varint() if self.kind == STRUCT else None
        options = dict(reader.many(self._option))
        self.step = options.get(STEP, [1])[0]
        self.audience = SERVER if SEEN_BY in options else options.get(AUDIENCE, [EVERYONE])[0]

    @staticmethod
    def _option(reader):
        key = reader.varint()
        return key, reader.text() if key == HINT else [signed(reader.varint()) for _ in range(2)]

    @property
    def element_size(self):
        return self.nested.size if self.nested else struct.calcsize("<" + FORMATS[self.kind])

    @property
    def size(self):
        return self.capacity * self.element_size + {LIST: 4, TEXT: 1}.get(self.shape, 0)

    def unpack(self, data, audience):
        if self.shape == TEXT:
            return data.split(b"\0")[0].decode()
        reader = Reader(data)
        count = min(reader.integer(4), self.capacity) if self.shape == LIST else self.capacity
        items = [self._element(reader.take(self.element_size), audience) for _ in range(count)]
        return items[0] if self.shape == SINGLE else items

    def _element(self, data, audience):
        if self.nested:
            return self.nested.unpack(data, audience)
        (value,) = struct.unpack("<" + FORMATS[self.kind], data)
        if self.kind == ENTITY:
            return f"{value & 0xFFFFFFFF}v{value >> 32}" if value else None
        if self.kind == FIXED:
            decimals = (math.floor(abs(value) * 10**n / 65536 + 0.5) / 10**n for n in range(6))
            return math.copysign(next(d for d in decimals if round(d * 65536) == abs(value)), value)
        if self.kind == F32 and math.isfinite(value):
            decimals = (float(f"{value:.{digits}g}") for digits in range(6, 10))
            return next(d for d in decimals if struct.pack("<f", d) == data)
        return str(value) if self.kind in (I64, U64) else value

    def pack(self, value):
        items = [value] if self.shape == SINGLE else value
        head = struct.pack("<I", len(items)) if self.shape == LIST else b""
        return (head + b"".join(map(self._pack_element, items))).ljust(self.size, b"\0")

    def _pack_element(self, value):
        if self.nested:
            return self.nested.pack(value)
        if self.kind == ENTITY:
            return struct.pack("<II", *map(int, value.split("v")))
        raw = round(value * 65536) if self.kind == FIXED else value
        return struct.pack("<" + FORMATS[self.kind], raw)


class Type:
    def __init__(self, reader):
        self.name, self.role, self.flags = reader.text(), reader.varint(), reader.varint()
        self.fields = reader.many(Field)

    @property
    def size(self):
        return sum(field.size for field in self.fields)

    def unpack(self, data, audience=EVERYONE):
        """As `lockstep dump` prints it, without the fields that are not for this audience."""
        reader = Reader(data)
        pieces = [(field, reader.take(field.size)) for field in self.fields]
        return {f.name: f.unpack(piece, audience) for f, piece in pieces if f.audience <= audience}

    def pack(self, value):
        return b"".join(field.pack(value[field.name]) for field in self.fields)


def decode_schema(data):
    reader = Reader(data)
    if not 1 <= reader.varint() <= SCHEMA_FORMAT:
        raise Malformed("an unknown format of schema")
    schema = SimpleNamespace(game=reader.text(), hints=reader.text())
    schema.rules_version, schema.tick_rate, schema.max_players = (reader.varint() for _ in range(3))
    schema.jobs = reader.many(Reader.text)
    schema.types = reader.many(Type)
    for number, each in enumerate(schema.types):
        each.id = number
        for field in each.fields:
            field.nested = schema.types[field.nested] if field.kind == STRUCT else None
    return schema
