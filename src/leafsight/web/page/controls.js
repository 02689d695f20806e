// Controls that a slip of the finger cannot set off.
import { byId, inputById, menuIn, part, say, stamped } from "./dom.js";

const DOUBLE_TAP_LASTS = 600;
const DOUBLE_TAP_PIXELS = 32;

/**
 * A button with `data-once` changes what lies under the finger, so its second tap is dropped,
 * whatever it lands on.
 */
export function ignoreSecondTaps() {
  /** @type {MouseEvent | undefined} */
  let first;
  /** @param {MouseEvent} tap */
  const screen = (tap) => {
    if (!tap.detail) return; // From a key, or passed on by a label.
    const isSecond =
      first &&
      tap.timeStamp - first.timeStamp < DOUBLE_TAP_LASTS &&
      Math.hypot(tap.clientX - first.clientX, tap.clientY - first.clientY) < DOUBLE_TAP_PIXELS;
    if (isSecond) {
      tap.preventDefault();
      tap.stopPropagation();
    } else if (tap.type === "click") {
      first = tap.target instanceof Element && tap.target.closest("[data-once]") ? tap : undefined;
    }
  };
  addEventListener("mousedown", screen, true); // A menu opens on this one.
  addEventListener("click", screen, true);
}

/**
 * Keys change a closed menu at every step. Such a choice waits for Enter or for "Apply".
 * @type {(menu: HTMLSelectElement, save: (value: string) => void) => void}
 */
export function onChoice(menu, save) {
  const apply = stamped("apply");
  let saved = menu.value;
  let isKeyDown = false;
  const commit = () => {
    if (document.activeElement === apply) menu.focus();
    apply.remove();
    if (menu.value !== saved) save(menu.value);
    saved = menu.value;
  };
  const revert = () => {
    menu.value = saved;
    apply.remove();
  };
  menu.addEventListener("keydown", (event) => {
    isKeyDown = event.key !== "Enter";
    if (event.key === "Escape") revert();
    if (event.key === "Enter" && apply.isConnected) {
      event.preventDefault();
      commit();
    }
  });
  for (const name of ["keyup", "pointerdown"]) {
    menu.addEventListener(name, () => {
      isKeyDown = false;
    });
  }
  menu.addEventListener("change", () => (isKeyDown ? menu.after(apply) : commit()));
  menu.addEventListener("blur", ({ relatedTarget }) => relatedTarget === apply || revert());
  // Safari gives no focus to a button that is clicked, and the menu's blur would revert it.
  apply.addEventListener("mousedown", (event) => event.preventDefault());
  apply.addEventListener("click", commit);
  apply.addEventListener("keydown", ({ key }) => key === "Tab" && setTimeout(revert));
}

/**
 * Whether the user agreed.
 * @type {(id: string, title: string) => Promise<boolean>}
 */
function ask(id, title) {
  const dialog = /** @type {HTMLDialogElement} */ (byId(id));
  if (dialog.open) return Promise.resolve(false);
  say(part(dialog, "h2"), title);
  part(dialog, ".cancel").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/**
 * It takes a tick and then a tap elsewhere, which no double tap can give.
 * @type {(title: string, warning: string) => Promise<boolean>}
 */
export function confirmDeletion(title, warning) {
  const understood = inputById("understood");
  const follow = () => byId("forget").toggleAttribute("disabled", !understood.checked);
  say(byId("warning"), warning);
  understood.checked = false;
  understood.onchange = follow;
  follow();
  return ask("deletion", title);
}

/** @type {(title: string, value: string, known: string[]) => Promise<string | undefined>} */
export async function askForBlock(title, value, known) {
  const field = inputById("new-block");
  field.value = value;
  byId("known-blocks").replaceChildren(...known.filter(Boolean).map((name) => new Option(name)));
  const answered = ask("naming", title);
  field.select();
  return (await answered) ? field.value.trim() : undefined;
}

/** @type {(title: string, options: HTMLOptionElement[]) => Promise<string | undefined>} */
export async function askForPlant(title, options) {
  const menu = menuIn(document, "#new-plant");
  menu.replaceChildren(...options);
  return (await ask("moving", title)) ? menu.value : undefined;
}
