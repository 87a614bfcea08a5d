"""The records of a state datagram, from docs/protocol-state.md alone.

A page is {row: {part: [lanes]}}, with rows numbered within the page.
"""

from types import SimpleNamespace

from wire import Malformed, signed

MASK = 0xFFFFFFFF
FIRST_DENSE_PAGE = 2**20


def fold(hashed, *values):
    for value in values:
        hashed = ((hashed ^ value) * 0x9E3779B1) & MASK
        hashed ^= hashed >> 15
    return hashed


def digest(sheet, page, rows):
    total = 0
    for row, parts in rows.items():
        hashed = fold(0, sheet + 1, page * 64 + row)
        for part in sorted(parts):
            hashed = fold(hashed, part + 1, *parts[part])
        total += fold(hashed, 0)
    return total & MASK


class Bits:
    def __init__(self, data):
        self.data, self.at = data, 0

    def bits(self, count=1):
        word = int.from_bytes(self.data[self.at // 8 : self.at // 8 + 5], "little") >> self.at % 8
        self.at += count
        if self.at > 8 * len(self.data):
            raise Malformed("cut short")
        return word & ((1 << count) - 1)

    def code(self, order=0):
        width = order
        while not self.bits():
            width += 1
        if width > 32:
            raise Malformed("an overlong code")
        return (2**width - 2**order + self.bits(width)) & MASK

    def subset(self, items):
        if not self.bits():
            return set()
        if not self.bits():
            return set(items)
        if not self.bits():
            return {item for item in items if self.bits()}
        count, place, chosen = self.code() + 1, -1, set()
        if count > len(items):
            raise Malformed("too large a subset")
        for _ in range(count):
            place += 1 + self.code((len(items) // count).bit_length() - 1)
            if place >= len(items):
                raise Malformed("a subset past its list")
            chosen.add(items[place])
        return chosen


def read_lane(bits, starts, trends):
    """`trends` is None for rows with no base."""
    if not bits.bits():
        return starts
    follows, coded = bits.bits(), bits.subset(range(len(starts)))
    order = bits.bits(5) if coded else 0
    least, previous, values = int(len(coded) < len(starts)), 0, []
    for place, start in enumerate(starts):
        change = signed((bits.code(order) + least) & MASK) if place in coded else 0
        if follows:
            change += trends(place) if trends else previous
        values.append((start + change) & MASK)
        previous = change
    return values


def read_body(bits, sheet, names_slots, span, base, older, weight):
    page, reshaped = {}, bits.bits()
    for part in range(len(sheet.parts)):
        candidates = sorted(page) if part else span
        rows = {row for row in candidates if part in base.get(row, {})}
        for row in rows ^ bits.subset(candidates) if reshaped else rows:
            page.setdefault(row, {})[part] = []

    def trend(row, part, lane):
        if part not in older.get(row, {}):
            return 0
        if sheet.entities and older[row][0][0] != base[row][0][0]:
            return 0
        moved = (base[row][part][lane] - older[row][part][lane] + 2**31) % 2**32 - 2**31
        return (moved * weight + 128) // 256

    for part, lane_count in enumerate(sheet.parts):
        rows = [row for row in sorted(page) if part in page[row]]
        known = [row for row in rows if part in base.get(row, {})]
        known = [row for row in known if not part or page[row][0][0] == base[row][0][0]]
        fresh = [row for row in rows if row not in known]
        for group in filter(None, (known, fresh)):
            for lane in range(lane_count + (names_slots and part == 0)):
                if group is known:
                    starts = [base[row][part][lane] for row in known]
                    values = read_lane(bits, starts, lambda at: trend(known[at], part, lane))
                else:
                    values = read_lane(bits, [0] * len(fresh), None)
                for row, value in zip(group, values):
                    page[row][part].append(value)
    return page


def read_records(data, sheets, version):
    """Returns the records and their check. `version(key, age, span)` gives a base."""
    bits, records, check = Bits(data), [], 0
    sheet, page, age, gap = 0, -1, 0, 0
    while bits.bits():
        if bits.bits():
            sheet = bits.code()
            page += signed(bits.code())
        else:
            page += 1
        depth = bits.code()
        if depth > 6 or sheet >= len(sheets) or not 0 <= page * 64 < sheets[sheet].rows:
            raise Malformed("no such range")
        index = bits.bits(depth)
        span = range(index * (64 >> depth), (index + 1) * (64 >> depth))
        if bits.bits():
            age, gap = bits.code(), bits.code()
        if max(age, gap) > 2**20 or (gap and not 1 <= age <= 255):
            raise Malformed("impossible bases")
        left = bits.subset(span) if sheet == 0 else set()
        base = version((sheet, page), age, span) if age else {}
        older = version((sheet, page), age + gap, span) if gap else {}
        names_slots, weight = sheet == 0 and page >= FIRST_DENSE_PAGE, gap and 256 * age // gap
        rows = read_body(bits, sheets[sheet], names_slots, span, base, older, weight)
        records.append(SimpleNamespace(key=(sheet, page), span=span, rows=rows, left=left))
        flags = sum(1 << row for row in left)
        check = fold(check, sheet, page, 2**depth + index, flags & MASK, flags >> 32)
        check = fold(check, digest(sheet, page, rows))
    if (bits.at + 7) // 8 != len(data):
        raise Malformed("bytes after the records")
    return records, check
