// The page's controls, and what it says about the trip as a whole.
import { spokenVerdict } from "./cards.js";
import { droppedFiles } from "./dropping.js";
import { privacy, startEngine } from "./engine.js";
import { counts, fillCrops, PlantList } from "./plants.js";
import { followPosition, freshPosition, knownPosition } from "./position.js";
import { Reader } from "./reading.js";
import { exportTrip, saveResults } from "./saving.js";
import { Trip, verdictOf } from "./trip.js";
import { capitalised, counted } from "./words.js";

const byId = (id) => document.getElementById(id);
const say = (id, text) => (byId(id).textContent = text);
const listItem = (text) => Object.assign(document.createElement("li"), { textContent: text });
const SWITCHES = ["together", "locate", "measure"];

const trip = new Trip(changed, () => say("problem", "This browser cannot store the trip, so a reload would lose it. Export it before you leave."));
const plants = new PlantList(byId("results"), trip);
let [engine, reader, about, touched] = [undefined, undefined, undefined, false];

function changed() {
  if (!reader) return;
  show();
  if (!reader.fault && reader.waiting.length) reader.work();
}

function show(justRead) {
  if (about !== engine.about) takeModel();
  about.earlierClasses = trip.settings.classes;
  const [{ photos, lastRemoved, openPlant, settings }, waiting] = [trip, reader.waiting.length];
  plants.show(about);
  byId("toolbar").hidden = !photos.length;
  byId("tips").hidden = photos.length > 0;
  const answered = photos.filter((photo) => verdictOf(photo, about).status === "ok").length;
  say("progress", `${counted(photos.length, "photo")}, ${waiting ? `${waiting} to be read…` : `${answered} answered`}`);
  byId("counts").replaceChildren(...counts(trip, about).map(listItem));
  notice("waiting", reader.fault && waiting && `${reader.fault} ${counted(waiting, "photo")} will wait, and be sent when it is back.`);
  notice("removed", lastRemoved.length && `Removed ${counted(lastRemoved.length, "photo")}.`);
  // Once the trip has gone on, the offer to undo need not stay under the thumb.
  const place = byId(photos.some((photo) => parseInt(photo.id) > lastRemoved[0]?.removed) ? "earlier" : "notices");
  if (byId("removed").parentElement !== place) place.append(byId("removed"));

  for (const name of SWITCHES) byId(name).checked = settings[name];
  if (document.activeElement !== byId("block")) byId("block").value = settings.block;
  byId("crop").value = settings.crop;
  byId("next").hidden = !settings.together;
  byId("next").disabled = !openPlant;
  const next = [settings.block, `plant ${openPlant?.number ?? trip.nextNumber}`, settings.crop].filter(Boolean).join(", ");
  say("next-up", `Next photo: ${next}`);

  const latest = photos.find((photo) => photo.id === justRead?.id);
  if (latest && !waiting) say("announcement", `${byId("progress").textContent}. ${spokenVerdict(verdictOf(latest, about), about)}`);
}

function notice(id, text) {
  const words = byId(id).firstElementChild;
  byId(id).hidden = !text;
  if (text && words.textContent !== text) words.textContent = text;
}

// At the start, and when the server has come back with another model.
function takeModel() {
  about = engine.about;
  const crop = about.crops.includes(trip.settings.crop) ? trip.settings.crop : "";
  fillCrops(byId("crop"), about, crop);
  byId("crop-field").hidden = about.crops.length < 2;
  byId("heat-field").hidden = !about.has_heatmaps;
  const named = about.classes.filter((kind) => !kind.other);
  const lines = [...new Set(named.map((kind) => kind.crop))].map((own) => {
    const conditions = named.filter((kind) => kind.crop === own).map((kind) => kind.condition);
    const evidence = about.evidence[own] ? ` (from ${about.evidence[own]})` : "";
    return `${own ? `${capitalised(own)}: ` : ""}${conditions.join(", ")}${evidence}`.replaceAll("_", " ");
  });
  byId("known").replaceChildren(...lines.map(listItem));
  say("credits", about.credits.join(" "));
  const classes = new Map([...trip.settings.classes, ...about.classes].map((kind) => [kind.label, kind]));
  trip.set({ crop, classes: [...classes.values()] });
}

async function add(files) {
  if (!reader || !files.length) return;
  const stored = trip.add(files, knownPosition());
  const added = trip.photos.slice(-files.length);
  plants.elementOf(added[0]).scrollIntoView({ block: "start" });
  askToKeep();
  await stored;
  const position = await freshPosition();
  if (position) trip.change(added, { position });
}

async function askToKeep() {
  if (await navigator.storage?.persist?.()) byId("kept").hidden = true;
}

async function exportAll() {
  byId("export").disabled = true;
  await exportTrip(trip).catch((error) => say("problem", `The trip could not be exported. ${error.message}`));
  byId("export").disabled = false;
}

function listen() {
  const on = (id, event, handle) => byId(id).addEventListener(event, ({ currentTarget }) => handle(currentTarget));
  const locate = () => followPosition(trip.settings.locate, (text) => say("fix", text));
  for (const id of ["camera", "files"]) {
    on(id, "change", (input) => {
      add([...input.files]);
      input.value = "";
    });
    byId(id).disabled = false;
  }
  on("block", "input", (field) => trip.set({ block: field.value.trim() }));
  on("crop", "change", (field) => trip.set({ crop: field.value }));
  for (const name of SWITCHES) on(name, "change", (box) => trip.set({ [name]: box.checked }));
  on("locate", "change", locate);
  on("heat", "change", (box) => byId("results").classList.toggle("show-heat", box.checked));
  on("next", "click", () => trip.set({ open: null }));
  on("save", "click", () => saveResults(trip, about));
  on("export", "click", exportAll);
  on("clear", "click", () => trip.remove(trip.photos));
  on("undo", "click", () => trip.undo());
  on("forget", "click", () => trip.forget());
  on("retry", "click", () => reader.work());
  addEventListener("online", () => reader.work());
  byId("heat").checked = true;
  byId("settings").disabled = false;
  locate();
}

// A reload would drop a photo that the camera is taking, so once the page is in use, the user decides.
function offerUpdate() {
  if (!touched) location.reload();
  byId("update").hidden = false;
}

byId("update").addEventListener("click", () => location.reload());
for (const name of ["click", "keydown", "change", "drop"]) addEventListener(name, () => (touched = true), true);
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, async (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name !== "drop") return;
    const files = await droppedFiles(event.dataTransfer).catch(() => []);
    say("problem", files.length ? "" : "No photo could be read in what was dropped.");
    add(files);
  });
}
say("privacy", privacy);
try {
  [engine] = await Promise.all([startEngine({ report: (text) => say("readiness", text), offerUpdate }), trip.open()]);
  reader = new Reader(trip, engine, show);
  listen();
  changed();
} catch (error) {
  say("problem", `The model could not be loaded. Reload the page. (${error.message})`);
}
