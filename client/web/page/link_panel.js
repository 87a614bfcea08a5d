// The panel that adds lag and loss, and turns prediction off. Its settings are in the address, so
// they outlast a reload.
import { impairedWebSocket } from "./bad_link.js";
import { element, field, write } from "./dom.js";

/**
 * @param {string} key
 * @param {string | null} value null takes the key out
 */
function setInAddress(key, value) {
  const url = new URL(location.href);
  if (value === null) url.searchParams.delete(key);
  else url.searchParams.set(key, value);
  history.replaceState(null, "", url);
}

const REOPEN_KEY = "link-panel";

export class LinkPanel {
  #impairment = { lagMs: 0, loss: 0 };
  WebSocket = impairedWebSocket(this.#impairment);

  constructor() {
    const query = new URLSearchParams(location.search);
    for (const key of ["lag", "loss"]) {
      const slider = field(key);
      // The slider brings the number into its range.
      slider.value = String(Number(query.get(key)) || 0);
      slider.oninput = () => this.#read();
      slider.onchange = () => setInAddress(key, slider.value === "0" ? null : slider.value);
    }
    this.#read();
    field("predict").checked = query.get("predict") !== "0";
    field("predict").onchange = () => this.switchPrediction(this.wantsPrediction);
    this.#open(sessionStorage.getItem(REOPEN_KEY) !== null);
    sessionStorage.removeItem(REOPEN_KEY);
    element("link").onclick = () => this.#open(element("link-panel").hidden);
    element("link-close").onclick = () => this.#open(false);
  }

  get wantsPrediction() {
    return field("predict").checked;
  }

  /** @param {string} whyNot empty if the page predicts, or the player has turned that off */
  showPrediction(whyNot) {
    const usual = this.wantsPrediction
      ? "Your own moves show at once."
      : "Your own moves show after a round trip.";
    if (whyNot) Object.assign(field("predict"), { checked: false, disabled: true });
    write(element("predict-note"), whyNot ? `Off: ${whyNot}.` : usual);
  }

  /**
   * The page loads again with the other client, and returns to its seat with this panel open.
   * @param {boolean} on
   */
  switchPrediction(on) {
    setInAddress("predict", on ? null : "0");
    sessionStorage.setItem(REOPEN_KEY, "open");
    location.reload();
  }

  /** @param {boolean} isOpen */
  #open(isOpen) {
    element("link-panel").hidden = !isOpen;
    element("link").setAttribute("aria-pressed", String(isOpen));
  }

  #read() {
    const [lagMs, percent] = [field("lag").valueAsNumber, field("loss").valueAsNumber];
    Object.assign(this.#impairment, { lagMs, loss: percent / 100 });
    write(element("lag-value"), `${lagMs} ms`);
    write(element("loss-value"), `${percent}%`);
    element("link").classList.toggle("bad", lagMs + percent > 0);
  }
}
