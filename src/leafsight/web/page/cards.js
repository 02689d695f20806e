// A result as a card. File names and labels only ever enter the page as text.
import { drawHeat } from "./pictures.js";
import { capitalised, certainty, classOf, counted } from "./words.js";

function blankCard(texts, unwanted) {
  const article = document.getElementById("card").content.firstElementChild.cloneNode(true);
  for (const [part, text] of Object.entries(texts)) article.querySelector(part).textContent = text ?? "";
  for (const [part, drop] of Object.entries(unwanted)) if (drop) article.querySelector(part).remove();
  return article;
}

function headline(result, about) {
  if (result.status === "waiting") return { style: "waiting", kind: "No result yet", title: "Waiting to be read…" };
  if (result.corrected && result.status !== "ok") return { style: "unreadable", kind: "Your label", title: "Not a leaf" };
  if (result.status === "unreadable") return { style: "unreadable", kind: "No result", title: "Not read" };
  if (result.status === "unsure") {
    const told = result.health !== "unknown";
    const title = told ? (result.summary ?? capitalised(result.health)) : "Unsure";
    return { style: told ? `unsure ${result.health}-leaf` : "unsure", kind: told ? "Partly sure" : (result.summary ?? "No diagnosis"), title };
  }
  const { healthy, name } = classOf(result.label, about);
  return { style: healthy ? "healthy" : "found", kind: result.corrected ? "Your label" : `${certainty(result.confidence)} sure`, title: result.summary ?? name };
}

export function spokenVerdict(result, about) {
  const { kind, title } = headline(result, about);
  return `${result.path}: ${title}, ${kind}. ${result.reason ?? ""}`;
}

function tellingApart(result, about) {
  if (result.health !== "sick" || !["close_call", "photos_disagree"].includes(result.doubt)) return [];
  const suspects = result.shortlist.map((label) => classOf(label, about)).filter((kind) => !result.crop || kind.crop === result.crop);
  return suspects.slice(0, about.rules.top_count).filter((kind) => kind.look_for);
}

function severityText({ severity }) {
  if (severity?.status !== "ok") return severity?.reason ?? "Waiting to be measured…";
  return `${severity.severity.toFixed(1)}% of the leaf, in ${counted(severity.lesions, "lesion")}`;
}

// Pictures are fetched from the storage, and heat maps drawn, only as they come near the screen.
const whenNear = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      whenNear.get(target)();
    }
  },
  { rootMargin: "200%" },
);

async function fill(image, blob) {
  if (!image || !(await blob)) return;
  image.onload = () => URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(await blob);
}

// A plant's card has no `photo`.
export function card(result, about, { photo, stale, blobOf } = {}) {
  const { style, kind, title } = headline(result, about);
  const notes = result.status === "ok" ? classOf(result.label, about) : {};
  // Of a photo without a leaf that it knows, the likeliest conditions say nothing.
  const telling = result.status === "ok" || ["close_call", "no_healthy_class", "unfamiliar", "suspect_marks"].includes(result.doubt);
  const ranking = telling ? result.top.slice(result.status === "ok" ? 1 : 0) : [];
  const suspects = tellingApart(result, about);
  // On a healthy leaf, a heat map would point at marks that are not there.
  const ringed = result.heat && telling && !classOf(result.label, about).healthy;
  const used = result.photos?.filter((one) => one.label).length;
  const article = blankCard(
    {
      ".kind": result.photos ? `The plant, from ${used < result.photos.length ? `${used} of ` : ""}${counted(result.photos.length, "photo")} · ${kind}` : kind,
      ".title": title,
      ".reason": [result.reason, stale].filter(Boolean).join(" "),
      figcaption: ringed ? about.rules.legend : "",
      ".severity p": photo && severityText(photo),
      ".look-for": notes.look_for,
      ".cause": notes.cause && `Cause: ${notes.cause}`,
      ".caveat": [notes, ...suspects].some((one) => one.look_for && !one.own_notes) ? about.caveat : "",
      ".ranking h3": result.status === "ok" ? "Runners-up" : "Likeliest",
      ".name": result.path,
    },
    {
      canvas: !ringed,
      figure: !photo?.result?.label,
      ".severity img": photo?.severity?.status !== "ok",
      ".severity .key": photo?.severity?.status !== "ok",
      ".severity": !photo?.measure,
      ".measure": photo?.measure || !result.label,
      ".confirm": !notes.look_for,
      ".apart": !suspects.length,
      ".retake": result.status !== "unsure" || about.rules.nothing_seen.includes(result.doubt),
      ".ranking": !ranking.length,
      ".details": result.photos,
    },
  );
  article.classList.add(...style.split(" "));
  for (const { name, look_for } of suspects) {
    const line = article.querySelector(".apart").appendChild(document.createElement("p"));
    line.append(Object.assign(document.createElement("b"), { textContent: `${name}. ` }), look_for);
  }
  article.querySelector(".ranking ol")?.append(...ranking.map((candidate) => rankingRow(candidate, about)));
  if (photo?.result) {
    whenNear.set(article, () => {
      fill(article.querySelector(".picture img"), blobOf("picture"));
      fill(article.querySelector(".severity img"), blobOf("outlines"));
      if (ringed) drawHeat(article.querySelector("canvas"), result.heat, result.framing, about.rules);
    });
    watcher.observe(article);
  }
  return article;
}

function rankingRow({ label, probability }, about) {
  const row = document.createElement("li");
  const share = document.createElement("b");
  share.textContent = probability < 0.005 ? "under 1%" : certainty(probability);
  row.append(classOf(label, about).name, share);
  row.style.setProperty("--share", `${100 * probability}%`);
  return row;
}
