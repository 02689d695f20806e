// The report's photos: filters, and corrections. Names only ever enter the page as text.
const byId = (id) => document.getElementById(id);
const { trip, names, usual, plants } = JSON.parse(byId("data").textContent);
const PAGE = 48;
const ORDER = ["unsure", "unreadable", "sick", "unknown", "healthy"];
const photos = plants
  .flatMap((plant) => plant.photos.map((photo) => ({ ...photo, plant })))
  .map((photo, number) => ({ ...photo, number }))
  .sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
const corrections = new Map(photos.filter((photo) => photo.correction).map((photo) => [photo.path, photo.correction]));
const edits = new Map();
let [chosen, what, unsaved] = [photos, "All blocks", false];

// Edits outlive a reload, where the browser gives a local file any storage.
function withStorage(use) {
  try {
    use(localStorage, `leafsight ${trip}`);
    return true;
  } catch {
    return false;
  }
}

function edit(path, label) {
  edits.set(path, label);
  if (label) corrections.set(path, label);
  else corrections.delete(path);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function correctionField(photo, article) {
  const field = element("select", { ariaLabel: `Correct the label of ${photo.file}` });
  const fill = () => {
    const given = corrections.get(photo.path) ?? "";
    const labels = new Set([given, ...photo.shortlist, ...usual, ...Object.keys(names), ...corrections.values()]);
    const options = [...labels].filter(Boolean).map((label) => new Option(Object.hasOwn(names, label) ? names[label] : label, label));
    field.replaceChildren(new Option(given ? "No correction" : "Correct…", ""), ...options, new Option("Something else…", "?"));
    field.value = given;
    article.classList.toggle("corrected", Boolean(given));
  };
  field.addEventListener("change", () => {
    const label = field.value === "?" ? prompt("Its label, such as apple___fire_blight:")?.trim() : field.value;
    if (label !== undefined) edit(photo.path, label);
    unsaved = !withStorage((storage, key) => storage.setItem(key, JSON.stringify([...edits])));
    fill();
    showTools();
  });
  fill();
  return field;
}

function card(photo) {
  const article = element("article", { className: "card" });
  const picture = element("img", { alt: "", onclick: () => article.classList.toggle("large") });
  picture.dataset.number = photo.number;
  article.append(
    picture,
    element("h3", { className: photo.kind }, photo.title),
    element("p", {}, photo.remark),
    element("p", { className: "quiet" }, [...new Set([photo.plant.block, photo.plant.name, photo.file])].join(" · ")),
    correctionField(photo, article),
  );
  return article;
}

// The pictures lie at the end of the file, and are decoded only when they are shown.
function showPictures() {
  for (const picture of document.querySelectorAll("#gallery img:not([src])")) {
    const stored = byId(`picture-${picture.dataset.number}`);
    if (stored?.nextSibling) picture.src = stored.textContent;
  }
}

function showTools() {
  const count = byId("gallery").children.length;
  byId("shown").textContent = `${what}: ${count < chosen.length ? `${count} of ` : ""}${chosen.length} photo${chosen.length === 1 ? "" : "s"}`;
  byId("more").hidden = count >= chosen.length;
  byId("all").hidden = chosen === photos;
  byId("save").disabled = !corrections.size;
  byId("save").textContent = `Save corrections${corrections.size ? ` (${corrections.size})` : ""}`;
}

function showMore() {
  const count = byId("gallery").children.length;
  byId("gallery").append(...chosen.slice(count, count + PAGE).map(card));
  showPictures();
  showTools();
}

function show(title, wanted) {
  [chosen, what] = [wanted ? photos.filter((photo) => wanted(photo.plant)) : photos, title];
  byId("gallery").replaceChildren();
  showMore();
  byId("photos").scrollIntoView();
}

function showCounted({ block, label, state }) {
  const fits = (plant) =>
    label
      ? Object.hasOwn(plant.has, label) && plant.has[label] === (state === "affected" || null)
      : plant.health === { affected: "sick", undecided: "unknown", healthy: "healthy" }[state];
  show([block, names[label], state].filter(Boolean).join(", "), (plant) => plant.block === block && fits(plant));
}

function save() {
  const rows = photos
    .filter((photo) => corrections.has(photo.path))
    .map(({ path, plant }) => ({ path, label: corrections.get(path), group: `${plant.block}/${plant.name}` }));
  const file = csvFile(["path", "label", "group"], rows);
  element("a", { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
  unsaved = false;
}

document.addEventListener("click", ({ target }) => {
  const plant = plants[target.closest("[data-plant]")?.dataset.plant];
  if (plant) show(`${plant.block}, ${plant.name}`, (other) => other === plant);
  else if (target.matches(".count")) showCounted(target.dataset);
});
byId("all").addEventListener("click", () => show("All blocks"));
byId("more").addEventListener("click", showMore);
byId("save").addEventListener("click", save);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener("DOMContentLoaded", showPictures);
withStorage((storage, key) => JSON.parse(storage.getItem(key) ?? "[]").forEach((pair) => edit(...pair)));
showMore();
