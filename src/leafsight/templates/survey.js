// The report's photos: filters, and corrections. Names only ever enter the page as text.

/** @typedef {ReportedPhoto & { plant: ReportedPlant, number: number }} GalleryPhoto */

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {SurveyData} */
const { trip, names, usual, plants } = JSON.parse(byId("data").textContent);
const PAGE = 48;
const ORDER = ["unsure", "unreadable", "sick", "unknown", "healthy"];
const photos = plants
  .flatMap((plant) => plant.photos.map((photo) => ({ ...photo, plant })))
  .map((photo, number) => ({ ...photo, number }))
  .sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
const corrections = new Map(
  photos.flatMap(({ path, correction }) => (correction ? [[path, correction]] : [])),
);
/** @type {Map<string, string>} */
const edits = new Map();
let [chosen, what, unsaved] = [photos, "All blocks", false];

/**
 * Edits outlive a reload, where the browser gives a local file any storage.
 * @type {(use: (storage: Storage, key: string) => void) => boolean}
 */
function withStorage(use) {
  try {
    use(localStorage, `leafsight ${trip}`);
    return true;
  } catch {
    return false;
  }
}

/** @type {(path: string, label: string) => void} */
function edit(path, label) {
  edits.set(path, label);
  if (label) corrections.set(path, label);
  else corrections.delete(path);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @type {(photo: GalleryPhoto, article: HTMLElement) => HTMLElement} */
function correctionField(photo, article) {
  const field = element("select", { ariaLabel: `Correct the label of ${photo.file}` });
  const fill = () => {
    const given = corrections.get(photo.path) ?? "";
    const labels = new Set([
      given,
      ...photo.shortlist,
      ...usual,
      ...Object.keys(names),
      ...corrections.values(),
    ]);
    const options = [...labels]
      .filter(Boolean)
      .map((label) => new Option(Object.hasOwn(names, label) ? names[label] : label, label));
    field.replaceChildren(
      new Option(given ? "No correction" : "Correct…", ""),
      ...options,
      new Option("Something else…", "?"),
    );
    field.value = given;
    article.classList.toggle("corrected", Boolean(given));
  };
  field.addEventListener("change", () => {
    const label =
      field.value === "?" ? prompt("Its label, such as apple___fire_blight:")?.trim() : field.value;
    if (label !== undefined) edit(photo.path, label);
    unsaved = !withStorage((storage, key) => storage.setItem(key, JSON.stringify([...edits])));
    fill();
    showTools();
  });
  fill();
  return field;
}

/** @type {(photo: GalleryPhoto) => HTMLElement} */
function card(photo) {
  const article = element("article", { className: "card" });
  const picture = element("img", { alt: "", onclick: () => article.classList.toggle("large") });
  picture.dataset.number = String(photo.number);
  article.append(
    picture,
    element("h3", { className: photo.kind }, photo.title),
    element("p", {}, photo.remark),
    element(
      "p",
      { className: "quiet" },
      [...new Set([photo.plant.block, photo.plant.name, photo.file])].join(" · "),
    ),
    correctionField(photo, article),
  );
  return article;
}

// The pictures lie at the end of the file, and are decoded only when they are shown.
function showPictures() {
  for (const picture of byId("gallery").querySelectorAll("img")) {
    if (picture.src) continue;
    const stored = document.getElementById(`picture-${picture.dataset.number}`);
    if (stored?.nextSibling) picture.src = stored.textContent;
  }
}

function showTools() {
  const count = byId("gallery").children.length;
  byId("shown").textContent =
    `${what}: ${count < chosen.length ? `${count} of ` : ""}${chosen.length} photo${chosen.length === 1 ? "" : "s"}`;
  byId("more").hidden = count >= chosen.length;
  byId("all").hidden = chosen === photos;
  byId("save").toggleAttribute("disabled", !corrections.size);
  byId("save").textContent = `Save corrections${corrections.size ? ` (${corrections.size})` : ""}`;
}

function showMore() {
  const count = byId("gallery").children.length;
  byId("gallery").append(...chosen.slice(count, count + PAGE).map(card));
  showPictures();
  showTools();
}

/** @type {(title: string, wanted?: (plant: ReportedPlant) => boolean) => void} */
function show(title, wanted) {
  [chosen, what] = [wanted ? photos.filter((photo) => wanted(photo.plant)) : photos, title];
  byId("gallery").replaceChildren();
  showMore();
  byId("photos").scrollIntoView();
}

/** @type {(count: DOMStringMap) => void} */
function showCounted({ block, label = "", state }) {
  const health = state === "affected" ? "sick" : state === "undecided" ? "unknown" : "healthy";
  /** @type {(plant: ReportedPlant) => boolean} */
  const fits = (plant) =>
    label
      ? Object.hasOwn(plant.has, label) && plant.has[label] === (state === "affected" || null)
      : plant.health === health;
  show(
    [block, names[label], state].filter(Boolean).join(", "),
    (plant) => plant.block === block && fits(plant),
  );
}

function save() {
  const rows = photos
    .filter((photo) => corrections.has(photo.path))
    .map(({ path, plant }) => ({
      path,
      label: corrections.get(path),
      group: `${plant.block}/${plant.name}`,
    }));
  download("corrections.csv", csvFile(["path", "label", "group"], rows));
  unsaved = false;
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const plant = plants[Number(target.closest("[data-plant]")?.getAttribute("data-plant") ?? -1)];
  if (plant) show(`${plant.block}, ${plant.name}`, (other) => other === plant);
  else if (target instanceof HTMLElement && target.matches(".count")) showCounted(target.dataset);
});
byId("all").addEventListener("click", () => show("All blocks"));
byId("more").addEventListener("click", showMore);
byId("save").addEventListener("click", save);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener("DOMContentLoaded", showPictures);
withStorage((storage, key) => {
  for (const [path, label] of JSON.parse(storage.getItem(key) ?? "[]")) edit(path, label);
});
showMore();
