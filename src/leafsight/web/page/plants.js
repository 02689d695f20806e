// The list of plants. A card is drawn again only when what it shows has changed.
import { card } from "./cards.js";
import { plantVerdict, verdictOf } from "./trip.js";
import { capitalised, classOf, counted } from "./words.js";

export function fillCrops(field, about, chosen) {
  const crops = new Set([...about.crops, chosen].filter(Boolean));
  field.replaceChildren(new Option("Any crop", ""), ...[...crops].map((crop) => new Option(capitalised(crop), crop)));
  field.value = chosen;
}

function fillCorrections(field, photo, crop, about) {
  const named = about.classes.filter((kind) => !kind.other);
  const given = photo.correction ? [classOf(photo.correction, about)] : [];
  const kinds = new Set([...given, ...named.filter((kind) => kind.crop === crop), ...about.classes.filter((kind) => kind.no_leaf).slice(0, 1), ...named]);
  const options = [...kinds].map((kind) => new Option(kind.no_leaf ? "Not a leaf" : kind.name, kind.label));
  field.replaceChildren(new Option(photo.correction ? "No correction" : "Correct…", ""), ...options);
  field.value = photo.correction ?? "";
}

// Moves only what is out of place, so that focus and scrolling stay.
function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

export class PlantList {
  #drawn = new Map();
  #before;

  constructor(list, trip) {
    Object.assign(this, { list, trip });
  }

  show(about) {
    [this.#before, this.#drawn] = [this.#drawn, new Map()];
    // The latest batch comes first, and keeps its own order.
    const plants = this.trip.byPlant.sort(([a], [b]) => b.batch.localeCompare(a.batch) || a.id.localeCompare(b.id));
    arrange(this.list, plants.map(([plant, photos]) => this.#plant(plant, photos, about)));
  }

  elementOf(photo) {
    return this.#drawn.get(photo.plant)?.element;
  }

  #kept(id, facts, draw) {
    const before = this.#before.get(id);
    const same = before?.facts.length === facts.length && facts.every((fact, i) => fact === before.facts[i]);
    this.#drawn.set(id, same ? before : { facts, element: draw() });
    return this.#drawn.get(id).element;
  }

  #plant(plant, photos, about) {
    const item = this.#kept(plant.id, [plant, plant.number, about], () => {
      const made = document.getElementById("plant").content.firstElementChild.cloneNode(true);
      const field = made.querySelector("select");
      made.querySelector("h2").textContent = plant.block ? `${plant.block}, plant ${plant.number}` : `Plant ${plant.number}`;
      fillCrops(field, about, plant.crop);
      field.hidden = field.options.length < 3 && !plant.crop;
      field.addEventListener("change", () => this.trip.setCrop(plant, field.value));
      return made;
    });
    const whole = () => this.#kept(`${plant.id} whole`, [about, ...photos], () => card(plantVerdict(photos, about), about));
    arrange(item.querySelector(".whole"), photos.length > 1 ? [whole()] : []);
    const cards = photos.map((photo) => this.#kept(photo.id, [photo, plant, about], () => this.#photo(photo, plant, about)));
    arrange(item.querySelector(".photos"), cards.reverse());
    return item;
  }

  #photo(photo, plant, about) {
    const { trip } = this;
    const verdict = verdictOf(photo, about);
    const stale = photo.result && trip.needsReading(photo) && `It waits to be read again, as ${plant.crop || "any crop"}.`;
    const article = card(verdict, about, { photo, stale, blobOf: (kind) => trip.blob(photo, kind) });
    const field = article.querySelector(".correct");
    const likeliest = photo.result?.label && classOf(photo.result.label, about).crop;
    fillCorrections(field, photo, plant.crop || likeliest, about);
    field.addEventListener("change", () => trip.change([photo], { correction: field.value || undefined }));
    article.querySelector(".measure")?.addEventListener("click", () => trip.change([photo], { measure: true }));
    article.querySelector(".remove").addEventListener("click", () => trip.remove([photo]));
    return article;
  }
}

// Plants by condition. Shares and intervals are left to `leafsight survey`.
export function counts(trip, about) {
  const tally = new Map();
  for (const [, photos] of trip.byPlant) {
    const { found, health } = plantVerdict(photos, about);
    const names = found.map((label) => classOf(label, about).name);
    const otherwise = { healthy: "Healthy", sick: "Sick, not named" }[health] ?? "Undecided";
    for (const name of names.length ? names : [otherwise]) tally.set(name, (tally.get(name) ?? 0) + 1);
  }
  return [...tally].sort((a, b) => b[1] - a[1]).map(([name, count]) => `${name}: ${counted(count, "plant")}`);
}
