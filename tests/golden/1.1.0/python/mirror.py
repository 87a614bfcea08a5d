"""A mirror, from docs/protocol-state.md alone."""

from collections import defaultdict

from records import MASK, digest, fold, read_records
from wire_layout import WireLayout, identity
from wire import Malformed, Reader, varint


class MissingBase(Malformed):
    pass


class Mirror:
    def __init__(self, schema):
        self.wire_layout = WireLayout(schema)
        self.update = self.tick = self.mismatches = 0
        self.heard = []  # [id, "entered" or "left" or "destroyed"]
        self._wanted_digest = None
        self._versions = defaultdict(dict)  # {(sheet, page): {update: (covered rows, rows)}}
        self._pages = defaultdict(dict)
        self._digests = {}
        self._row_updates = defaultdict(int)
        self._applied, self._failures = {0}, []

    @property
    def exact(self):
        return sum(self._digests.values()) & MASK == self._wanted_digest

    def view(self):
        shown = [{} for _ in self.wire_layout]
        for (sheet, page), rows in self._pages.items():
            shown[sheet].update({page * 64 + row: parts for row, parts in rows.items()})
        return self.wire_layout.view(shown)

    def ack(self):
        newest = max(self._applied)
        earlier = sum(1 << back for back in range(128) if newest - 1 - back in self._applied)
        failures, self._failures = self._failures[-8:], []
        blob = varint(16) + earlier.to_bytes(16, "little")
        return varint(newest) + blob + b"".join(map(varint, failures))

    def apply(self, data):
        """Whether the datagram was applied."""
        reader = Reader(data)
        try:
            check, wanted_digest = reader.integer(4), reader.integer(4)
            sequence, update, tick = reader.varint() // 2, reader.varint(), reader.varint()
        except Malformed:
            return False
        if sequence in self._applied or sequence + 1024 <= max(self._applied):
            return False

        def version(key, age, span):
            covered, rows = self._versions[key].get(update - age, (set(), {}))
            if not covered.issuperset(span):
                raise MissingBase
            return rows

        try:
            records, hashed = read_records(reader.rest(), self.wire_layout, version)
            if fold(hashed, *data[4 : reader.at]) != check:
                raise Malformed("a wrong check")
        except Malformed as error:
            if not (isinstance(error, MissingBase) and update < self.update):
                self.mismatches += 1
                self._failures.append(sequence)
            return False
        for record in records:
            self._keep(record, update)
        self._applied = {each for each in self._applied if each + 1024 > sequence} | {sequence}
        if update > self.update:
            self.update, self.tick, self._wanted_digest = update, tick, wanted_digest
        return True

    def _keep(self, record, update):
        versions, shown = self._versions[record.key], self._pages[record.key]
        covered, rows = versions.setdefault(update, (set(), {}))
        covered.update(record.span)
        rows.update(record.rows)
        if len(versions) > 64:
            del versions[min(versions)]
        for row in record.span:
            if self._row_updates[record.key, row] >= update:
                continue
            self._row_updates[record.key, row] = update
            before, after = shown.pop(row, {}), record.rows.get(row, {})
            if after:
                shown[row] = after
            if record.key[0] == 0 and before.get(0) != after.get(0):
                departure = "left" if row in record.left else "destroyed"
                for parts, how in (before, departure), (after, "entered"):
                    if parts:
                        slot, generation = identity(record.key[1] * 64 + row, parts)
                        self.heard.append([f"{slot}v{generation}", how])
        self._digests[record.key] = digest(*record.key, shown)
