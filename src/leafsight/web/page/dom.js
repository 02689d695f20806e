// Finding and making elements. Users' text only ever enters the page as text.

/** @type {(parent: ParentNode, selector: string) => HTMLElement} */
export function part(parent, selector) {
  const found = parent.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`The page has no ${selector}.`);
  return found;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => part(document, `#${id}`);

/** @type {(id: string) => HTMLInputElement} */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {(id: string, event: string, handle: (field: HTMLInputElement) => unknown) => void} */
export const on = (id, event, handle) =>
  byId(id).addEventListener(event, () => handle(inputById(id)));

/** @type {(parent: ParentNode, selector: string) => HTMLSelectElement} */
export const menuIn = (parent, selector) =>
  /** @type {HTMLSelectElement} */ (part(parent, selector));

/**
 * A copy of a template, with a text for each selector.
 * @type {(id: string, texts?: Record<string, string | undefined>) => HTMLElement}
 */
export function stamped(id, texts = {}) {
  const { content } = /** @type {HTMLTemplateElement} */ (byId(id));
  const copy = part(document.importNode(content, true), "*");
  for (const [selector, text] of Object.entries(texts))
    part(copy, selector).textContent = text ?? "";
  return copy;
}

/** @type {(tag: string, ...children: (Node | string)[]) => HTMLElement} */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * A screen reader would repeat a text that is set again.
 * @type {(target: HTMLElement, text: string) => void}
 */
export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Moves only what is out of place, so that focus and scrolling stay.
 * @type {(parent: Element, children: Element[]) => void}
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** Elements that are made again only when what they show has changed. */
export class Kept {
  /** @type {Map<string, { facts: string, made: HTMLElement }>} */
  #now = new Map();
  #before = this.#now;

  /** Forgets those that the last round did not ask for. */
  newRound() {
    this.#before = this.#now;
    this.#now = new Map();
  }

  /**
   * @param {string} id
   * @param {unknown} shown
   * @param {() => HTMLElement} make
   */
  get(id, shown, make) {
    const facts = JSON.stringify(shown);
    const before = this.#before.get(id);
    const made = before?.facts === facts ? before.made : make();
    made.dataset.kept = id;
    this.#now.set(id, { facts, made });
    return made;
  }
}

/**
 * If `draw` makes the focused control again, its successor takes the focus.
 * @type {(draw: () => void) => void}
 */
export function keepingFocus(draw) {
  const focused = document.activeElement;
  const owner = focused?.closest("[data-kept]");
  draw();
  if (!focused || focused.isConnected || !(owner instanceof HTMLElement)) return;
  const successor = document.querySelector(`[data-kept="${CSS.escape(owner.dataset.kept ?? "")}"]`);
  const [control] = successor?.getElementsByClassName(focused.className) ?? [];
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}
