"""A schema's wire layout, and values read back from its sheets: docs/protocol-state.md."""

from types import SimpleNamespace

import wire
from wire import EVERYONE, OWNER


def scalars(layout, offset=0, audience=EVERYONE, step=1):
    """Yields (audience, offset, size, step) in packed order."""
    for field in layout.fields:
        strictest, at = max(audience, field.audience), offset
        inner = field.step if field.step > 1 else step
        if field.shape == wire.LIST:
            yield strictest, at, 4, 1
            at += 4
        stepped = field.shape != wire.TEXT and wire.BOOL < field.kind <= wire.FIXED
        for at in range(at, at + field.capacity * field.element_size, field.element_size):
            if field.nested:
                yield from scalars(field.nested, at, strictest, inner)
            else:
                yield strictest, at, field.element_size, inner if stepped else 1
        offset += field.size


def identity(number, row):
    """The slot and generation of a row of sheet 0. Only a dense page has a lane for the slot."""
    generation, slot, *_ = *row[0], number
    return slot, generation


class Component:
    def __init__(self, layout):
        self.layout, self.enableable = layout, layout.flags & wire.ENABLEABLE
        self.scalars = [
            [each[1:] for each in scalars(layout) if each[0] == who] for who in (EVERYONE, OWNER)
        ]
        self.lane_counts = [sum(1 + (size == 8) for _, size, _ in each) for each in self.scalars]
        self.lane_counts[EVERYONE] += self.enableable
        self.parts = [[], []]  # (sheet, part), public and owned.

    def unpack(self, public, owned):
        data = bytearray(self.layout.size)
        lanes = iter(public[self.enableable :] + (owned or []))
        for offset, size, step in self.scalars[EVERYONE] + (self.scalars[OWNER] if owned else []):
            value = next(lanes) + (next(lanes) << 32 if size == 8 else 0)
            data[offset : offset + size] = (value * step % 256**size).to_bytes(size, "little")
        return self.layout.unpack(bytes(data), OWNER if owned else EVERYONE)


class WireLayout(list):
    def __init__(self, schema):
        visible = [each for each in schema.types if not each.flags & wire.HIDDEN]
        self.components = [Component(each) for each in visible if each.role == wire.COMPONENT]
        self._open(1, 2**32, entities=True)
        self._place(EVERYONE, self.components, 74)
        self._place(OWNER, [each for each in self.components if each.lane_counts[OWNER]], 0)
        self.seats = self._open(37, 128)
        self.singletons = [
            (each, self._open(min(each.size, 16), max(1, -(-each.size // 16))))
            for each in visible
            if each.role in (wire.SINGLETON, wire.SETTINGS)
        ]

    def _open(self, lanes, rows, entities=False):
        self.append(SimpleNamespace(parts=[lanes], rows=rows, entities=entities))
        return len(self) - 1

    def _place(self, audience, components, units):
        for component in sorted(components, key=lambda each: each.lane_counts[audience]):
            total = component.lane_counts[audience]
            for lanes in [min(73, total - first) for first in range(0, total, 73)] or [0]:
                if lanes + 1 > units:
                    self._open(1, 2**32, entities=True)
                    units = 74
                component.parts[audience].append((len(self) - 1, len(self[-1].parts)))
                self[-1].parts.append(lanes)
                units -= lanes + 1

    def view(self, shown):
        """What `dump --view` prints, from the rows of each sheet by their numbers."""
        singletons = {
            layout.name: layout.unpack(bytes(sum((row[0] for _, row in rows), [])))
            for layout, sheet in self.singletons
            if len(rows := sorted(shown[sheet].items())) == self[sheet].rows
        }
        seats = [(player, bytes(row[0])) for player, row in sorted(shown[self.seats].items())]
        numbers = sorted(shown[0], key=lambda number: identity(number, shown[0][number]))
        return {
            "entities": [self._entity(shown, number) for number in numbers],
            "singletons": singletons,
            "seats": [
                dict(player=player, occupied=bool(row[0]), team=row[1],
                     name=row[6:].split(b"\0")[0].decode())
                for player, row in seats
                if any(row[2:6])
            ],
        }

    def _entity(self, shown, number):
        slot, generation = identity(number, shown[0][number])

        def lanes(parts):
            rows = [(shown[sheet].get(number, {}), part) for sheet, part in parts]
            if all(part in row and row[0][0] == generation for row, part in rows):
                return [lane for row, part in rows for lane in row[part]]
            return None

        entity = {"id": f"{slot}v{generation}"}
        for component in self.components:
            public, owned = map(lanes, component.parts)
            if public is None:
                continue
            entity[component.layout.name] = component.unpack(public, owned)
            if component.enableable and not public[0]:
                entity.setdefault("disabled", []).append(component.layout.name)
        return entity
