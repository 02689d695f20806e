// The trip: its plants and photos, and every change to them. Each is stored as it is made.
import { openStore } from "./store.js";
import { oneVerdict } from "./together.js";
import { classOf } from "./words.js";

const UNDO_LASTS = 24 * 3600 * 1000;
const BLOBS = ["file", "picture", "outlines"];
let lastId = 0;
// They sort by time, and two tabs do not make the same one.
const newId = () => `${(lastId = Math.max(lastId + 1, Date.now()))}-${Math.random().toString(36).slice(2, 6)}`;

// By the clock on the spot, with its offset.
function now() {
  const minutes = -new Date().getTimezoneOffset();
  const stamp = (time) => new Date(time).toISOString();
  return `${stamp(Date.now() + 60_000 * minutes).slice(0, 19)}${minutes < 0 ? "-" : "+"}${stamp(60_000 * Math.abs(minutes)).slice(11, 16)}`;
}

export class Trip {
  plants = new Map();
  settings = { block: "", crop: "", together: false, locate: false, measure: false, open: null, classes: [] };
  #photos = new Map();
  #unstored = new Map(); // Blobs stay in memory until the storage has taken them.
  #store;

  constructor(onChange, onFault) {
    Object.assign(this, { onChange, onFault });
  }

  async open() {
    try {
      this.#store = await openStore(() => this.#load().then(this.onChange));
      await this.#load();
    } catch (error) {
      this.onFault(error);
    }
    await this.forget(Date.now() - UNDO_LASTS);
  }

  // What is in memory and not in the storage stays, in case that is full.
  async #load() {
    const [plants, photos] = await Promise.all(["plants", "photos"].map(this.#store.all));
    const unstored = [...this.#photos.values()].filter((photo) => this.#unstored.has(`${photo.id} file`));
    for (const plant of plants) this.plants.set(plant.id, plant);
    this.#photos = new Map([...photos, ...unstored].map((photo) => [photo.id, photo]));
    Object.assign(this.settings, await this.#store.get("settings", "page"));
  }

  async #write(changes) {
    const blobs = changes.filter(([part]) => part === "blobs");
    for (const [, key, blob] of blobs) this.#unstored.set(key, blob);
    this.onChange();
    try {
      await this.#store.write(changes);
      for (const [, key] of blobs) this.#unstored.delete(key);
    } catch (error) {
      this.onFault(error);
    }
  }

  get photos() {
    return [...this.#photos.values()].filter((photo) => !photo.removed);
  }

  get removed() {
    return [...this.#photos.values()].filter((photo) => photo.removed);
  }

  // Each plant that has photos, with them, oldest first.
  get byPlant() {
    const groups = new Map();
    for (const photo of this.photos) groups.set(photo.plant, [...(groups.get(photo.plant) ?? []), photo]);
    return [...groups].map(([id, photos]) => [this.plants.get(id), photos]);
  }

  // The plant that the next photo joins, if any. Another block or crop is another plant.
  get openPlant() {
    const { together, open, block, crop } = this.settings;
    const plant = this.plants.get(open);
    const fits = together && plant?.block === block && plant.crop === crop;
    return fits && this.photos.some((photo) => photo.plant === open) ? plant : undefined;
  }

  get nextNumber() {
    const inBlock = this.byPlant.filter(([plant]) => plant.block === this.settings.block);
    return 1 + inBlock.reduce((most, [plant]) => Math.max(most, plant.number), 0);
  }

  blob(photo, kind) {
    const key = `${photo.id} ${kind}`;
    return this.#unstored.get(key) ?? this.#store?.get("blobs", key);
  }

  set(settings) {
    return this.#write([["settings", "page", { ...Object.assign(this.settings, settings) }]]);
  }

  add(files, position) {
    const [{ block, crop, together, measure }, batch, changes] = [this.settings, newId(), []];
    let [plant, number] = [this.openPlant, this.nextNumber];
    for (const file of files) {
      if (!plant || !together) plant = { id: newId(), block, number: number++, crop, batch };
      const photo = { id: newId(), plant: plant.id, name: file.name, time: now(), position, measure };
      this.plants.set(plant.id, plant);
      this.#photos.set(photo.id, photo);
      changes.push(["plants", plant.id, plant], ["photos", photo.id, photo], ["blobs", `${photo.id} file`, file]);
    }
    this.settings.open = together ? plant.id : null;
    return this.#write([...changes, ["settings", "page", { ...this.settings }]]);
  }

  change(photos, values, blobs = {}) {
    const changes = photos.flatMap(({ id }) => {
      if (!this.#photos.has(id)) return [];
      this.#photos.set(id, { ...this.#photos.get(id), ...values });
      const stored = Object.entries(blobs).filter(([, blob]) => blob);
      return [["photos", id, this.#photos.get(id)], ...stored.map(([kind, blob]) => ["blobs", `${id} ${kind}`, blob])];
    });
    return this.#write(changes);
  }

  setCrop(plant, crop) {
    if (plant.id === this.openPlant?.id) this.set({ crop });
    this.plants.set(plant.id, { ...plant, crop });
    return this.#write([["plants", plant.id, this.plants.get(plant.id)]]);
  }

  remove(photos) {
    return this.change(photos, { removed: Date.now() });
  }

  get lastRemoved() {
    const latest = this.removed.reduce((time, photo) => Math.max(time, photo.removed), 0);
    return this.removed.filter((photo) => photo.removed === latest);
  }

  // A plant whose number has been given away meanwhile takes a new one.
  undo() {
    const [back, present] = [this.lastRemoved, this.byPlant.map(([plant]) => plant)];
    const returning = [...new Set(back.map((photo) => this.plants.get(photo.plant)))].filter((plant) => !present.includes(plant));
    const rivals = (plant, among) => among.filter((other) => other.block === plant.block).map((other) => other.number);
    const renumbered = returning.filter((plant) => rivals(plant, present).includes(plant.number));
    for (const plant of renumbered) plant.number = 1 + Math.max(...rivals(plant, [...present, ...returning]));
    this.#write(renumbered.map((plant) => ["plants", plant.id, plant]));
    return this.change(back, { removed: undefined });
  }

  forget(before = Infinity) {
    const gone = this.removed.filter((photo) => photo.removed < before);
    for (const { id } of gone) this.#photos.delete(id);
    const kept = new Set([...this.#photos.values()].map((photo) => photo.plant));
    const bare = [...new Set(gone.map((photo) => photo.plant))].filter((id) => !kept.has(id));
    const changes = gone.flatMap(({ id }) => [["photos", id], ...BLOBS.map((kind) => ["blobs", `${id} ${kind}`])]);
    return gone.length && this.#write([...changes, ...bare.map((id) => ["plants", id])]);
  }

  needsReading(photo) {
    return photo.readAs !== this.plants.get(photo.plant).crop;
  }
}

// The user's label where they gave one, or else the model's.
export function verdictOf(photo, about) {
  const path = photo.name;
  if (!photo.correction) return { status: "waiting", ...photo.result, path };
  const { label, crop, healthy, other } = classOf(photo.correction, about);
  const given = { path, label, confidence: 1, top: [], corrected: true };
  if (other) return { ...given, status: "unsure", doubt: "no_leaf", health: "unknown", shortlist: [] };
  return { ...given, status: "ok", health: healthy ? "healthy" : "sick", crop: crop ?? undefined, shortlist: [label] };
}

export function plantVerdict(photos, about) {
  const verdicts = photos.map((photo) => verdictOf(photo, about));
  const waiting = verdicts.every((one) => !one.label) && verdicts.some((one) => one.status === "waiting");
  return { ...oneVerdict(verdicts, about), ...(waiting && { status: "waiting", reason: undefined }), corrected: false };
}
