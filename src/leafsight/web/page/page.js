// The page's state: the photos given so far, and the controls around them.
import { card, pendingCard, spokenVerdict } from "./cards.js";
import { saveCsv } from "./csv.js";
import { privacy, startEngine } from "./engine.js";
import { preview } from "./pictures.js";
import { oneVerdict } from "./together.js";
import { capitalised, counted } from "./words.js";

const byId = (id) => document.getElementById(id);
let engine;
let entries = [];
let working = false;

function add(files) {
  const added = [...files].map((file) => ({ file, item: document.createElement("li") }));
  if (!engine || !added.length) return;
  entries.push(...added);
  byId("results").prepend(...added.map((entry) => entry.item));
  diagnoseAfresh(added);
  byId("toolbar").scrollIntoView({ block: "start" });
}

function diagnoseAfresh(chosen) {
  for (const entry of chosen) {
    entry.result = undefined;
    entry.item.replaceChildren(pendingCard(entry.file.name));
  }
  showSummary();
  if (!working) work();
}

// One photo at a time, which bounds the memory that a phone needs.
async function work() {
  working = true;
  for (let entry; (entry = entries.find((candidate) => !candidate.result)); ) {
    const crop = byId("crop").value;
    const result = await engine
      .diagnose(entry.file, crop || null)
      .catch((error) => ({ status: "unreadable", reason: error.message }));
    entry.picture ??= await preview(entry.file);
    if (!entries.includes(entry)) URL.revokeObjectURL(entry.picture);
    if (!entries.includes(entry) || crop !== byId("crop").value) continue;
    entry.result = { ...result, path: entry.file.name };
    entry.item.replaceChildren(card(entry.result, engine.about, entry.picture));
    showSummary(entry.result);
  }
  working = false;
}

const finished = () => entries.map((entry) => entry.result).filter(Boolean);

function plantVerdict() {
  const whole = byId("together").checked && entries.length && finished().length === entries.length;
  return whole ? { ...oneVerdict(finished(), engine.about), path: "all photos together" } : null;
}

function showSummary(latest) {
  const [done, total, plant] = [finished().length, entries.length, plantVerdict()];
  const answered = finished().filter((result) => result.status === "ok").length;
  byId("toolbar").hidden = !total;
  byId("tips").hidden = total > 0;
  byId("save").disabled = done < total;
  byId("progress").textContent =
    done < total ? `Reading photo ${done + 1} of ${total}…` : `${counted(total, "photo")}, ${answered} answered`;
  byId("plant").replaceChildren(...(plant ? [card(plant, engine.about)] : []));
  if (done === total && (plant || latest)) {
    const spoken = spokenVerdict(plant ?? latest, engine.about);
    byId("announcement").textContent = `${byId("progress").textContent}. ${spoken}`;
  }
}

function clear() {
  for (const entry of entries) URL.revokeObjectURL(entry.picture);
  entries = [];
  byId("results").replaceChildren();
  showSummary();
  byId("files").focus();
}

function describeModel(about) {
  byId("crop").append(...about.crops.map((crop) => new Option(capitalised(crop), crop)));
  byId("crop-field").hidden = about.crops.length < 2;
  byId("heat-field").hidden = !about.has_heatmaps;
  const named = about.classes.filter((kind) => !kind.other);
  for (const crop of new Set(named.map((kind) => kind.crop))) {
    const conditions = named.filter((kind) => kind.crop === crop).map((kind) => kind.condition);
    const item = byId("known").appendChild(document.createElement("li"));
    const evidence = about.evidence[crop] ? ` (from ${about.evidence[crop]})` : "";
    item.textContent = `${crop ? `${capitalised(crop)}: ` : ""}${conditions.join(", ")}${evidence}`.replaceAll("_", " ");
  }
  byId("credits").textContent = about.credits.join(" ");
  byId("privacy").textContent = privacy;
}

function listen() {
  for (const input of [byId("camera"), byId("files")]) {
    input.addEventListener("change", () => {
      add(input.files);
      input.value = "";
    });
  }
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", name === "dragover");
      if (name === "drop") add(event.dataTransfer.files);
    });
  }
  const showHeat = () => byId("results").classList.toggle("show-heat", byId("heat").checked);
  showHeat();
  byId("heat").addEventListener("change", showHeat);
  byId("crop").addEventListener("change", () => diagnoseAfresh(entries));
  byId("together").addEventListener("change", () => showSummary());
  byId("save").addEventListener("click", () => saveCsv([...finished(), plantVerdict()].filter(Boolean)));
  byId("clear").addEventListener("click", clear);
}

listen();
try {
  const report = (text) => (byId("readiness").textContent = text);
  engine = await startEngine({ report, isIdle: () => !entries.length });
  describeModel(engine.about);
  byId("camera").disabled = byId("files").disabled = false;
} catch (error) {
  byId("problem").textContent = `The model could not be loaded. Reload the page. (${error.message})`;
}
