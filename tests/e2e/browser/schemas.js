import { Writer, encodeText } from "../../../client/web/lib/bytes.js";
import { Kind, Role, Shape } from "../../../client/web/lib/schema.js";

/** The schema bytes of a game whose one type is called Pad. */
export function schemaBytes(fields, { role = Role.INPUT, flags = 0 } = {}) {
  const out = new Writer();
  const text = (words) => out.varint(encodeText(words).length).put(encodeText(words));
  const zigzag = (number) => out.varint(number < 0 ? -2 * number - 1 : 2 * number);
  out.varint(1);
  ["game", ""].forEach(text);
  out.put([1, 30, 8, 0, 1]);
  text("Pad").put([role, flags, fields.length]);
  for (const { name, kind, shape = Shape.SINGLE, capacity = 1, range, hint, rewind } of fields) {
    text(name).put([kind, shape, capacity]);
    if (kind === Kind.STRUCT) out.varint(0);
    out.varint(Boolean(range) + Boolean(hint) + Boolean(rewind));
    if (range) out.varint(1);
    range?.forEach(zigzag);
    if (rewind) out.put([11, 0, 0]);
    if (hint) out.varint(8);
    if (hint) text(hint);
  }
  return out.finish();
}
