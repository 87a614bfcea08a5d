// The bar of buttons and fields for orders that no key or click gives on this device.
import { labelOf } from "./bindings.js";
import { element, limitBytes, make, write } from "./dom.js";

/** @import { OrderBinding } from "./bindings.js" */
/** @import { Controls } from "./controls.js" */

export class OrderBar {
  #controls;
  /** @type {Map<OrderBinding, HTMLElement>} Each order's button or field. */
  #nodes = new Map();

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    const { draft, bindings, plays } = controls;
    const orders = plays ? bindings.orders : [];
    for (const order of orders) {
      if (order.text) this.#addField(order, order.text.member.capacity);
      else if (bindings.selects || !order.keys.includes("mouse")) this.#addButton(order);
    }
    controls.onTextWanted = (order) => this.#nodes.get(order)?.focus();

    element("compose").hidden = !orders.some(({ paints }) => paints);
    element("compose").onclick = () => (draft.composing ? draft.clear() : (draft.composing = true));
    element("place").onclick = () => draft.place();
    element("orders").addEventListener("click", () => this.show());
  }

  show() {
    const { draft, armed } = this.#controls;
    for (const [order, node] of this.#nodes)
      if (order.needsPlace) node.setAttribute("aria-pressed", String(order === armed));
    element("compose").setAttribute("aria-pressed", String(draft.composing));
    element("place").hidden = !draft.composing;
    element("place").toggleAttribute("disabled", !draft.size);
    write(element("place"), draft.size ? `Place ${draft.size}` : "Place");
    const prompt = armed
      ? `Tap a place for ${labelOf(armed.name)}.`
      : "Mark cells, then place them all at once.";
    write(element("prompt"), armed || draft.composing ? prompt : "");
  }

  /** @param {OrderBinding} order */
  #addButton(order) {
    const controls = this.#controls;
    const className = order.keys.length ? "for-touch" : "";
    const button = make("button", { textContent: labelOf(order.name), className });
    button.onclick = () => {
      if (order.needsPlace) controls.armed = controls.armed === order ? null : order;
      else controls.invoke(order);
    };
    this.#nodes.set(order, button);
    element("orders").append(button);
  }

  /**
   * @param {OrderBinding} order
   * @param {number} mostBytes
   */
  #addField(order, mostBytes) {
    const label = labelOf(order.name);
    const input = make("input", { placeholder: label, ariaLabel: label, enterKeyHint: "send" });
    const [form, counter] = [make("form"), make("small")];
    form.append(input, make("button", { textContent: "Send" }), counter);
    limitBytes(input, counter, mostBytes);
    // While a field has the focus, the game hears no keys.
    input.onfocus = () => this.#controls.releaseAll();
    input.addEventListener("keydown", ({ key }) => key === "Escape" && input.blur());
    form.onsubmit = (event) => {
      event.preventDefault();
      if (input.value.trim()) this.#controls.say(order, input.value.trim());
      input.value = "";
      write(counter, "");
      input.blur();
    };
    this.#nodes.set(order, input);
    element("orders").append(form);
  }
}
