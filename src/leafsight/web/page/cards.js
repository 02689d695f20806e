// A result as a card. File names and labels only ever enter the page as text.
import { drawHeat } from "./pictures.js";
import { capitalised, certainty, classOf, counted } from "./words.js";

function blankCard(texts, unwanted) {
  const article = document.getElementById("card").content.firstElementChild.cloneNode(true);
  for (const [part, text] of Object.entries(texts)) article.querySelector(part).textContent = text ?? "";
  for (const [part, drop] of Object.entries(unwanted)) if (drop) article.querySelector(part).remove();
  return article;
}

export function pendingCard(name) {
  return blankCard({ ".kind": name, h2: "Reading…" }, { ".picture": true, ".details": true });
}

function headline(result, about) {
  if (result.status === "unreadable") return { style: "unreadable", kind: "No result", title: "Not read" };
  if (result.status === "unsure") {
    const told = result.health !== "unknown";
    const title = told ? (result.summary ?? capitalised(result.health)) : "Unsure";
    return { style: told ? `unsure ${result.health}-leaf` : "unsure", kind: told ? "Partly sure" : (result.summary ?? "No diagnosis"), title };
  }
  const { healthy, name } = classOf(result.label, about);
  return { style: healthy ? "healthy" : "found", kind: `${certainty(result.confidence)} sure`, title: name };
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

export function card(result, about, picture) {
  const { style, kind, title } = headline(result, about);
  const notes = result.status === "ok" ? classOf(result.label, about) : {};
  // Of a photo without a leaf that it knows, the likeliest conditions say nothing.
  const telling = result.status === "ok" || ["close_call", "no_healthy_class", "unfamiliar", "suspect_marks"].includes(result.doubt);
  const ranking = telling ? result.top.slice(result.status === "ok" ? 1 : 0) : [];
  const suspects = tellingApart(result, about);
  const article = blankCard(
    {
      ".kind": result.photos ? `The plant, from ${counted(result.photos.length, "photo")} · ${kind}` : kind,
      h2: title,
      ".reason": result.reason,
      ".look-for": notes.look_for,
      ".cause": notes.cause && `Cause: ${notes.cause}`,
      ".caveat": (notes.look_for || suspects.length) ? about.caveat : "",
      ".ranking h3": result.status === "ok" ? "Runners-up" : "Likeliest",
      ".name": result.path,
    },
    {
      ".picture": !picture,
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
  if (picture) {
    Object.assign(article.querySelector("img"), { src: picture, alt: `The photo ${result.path}` });
    if (result.heat && telling) drawHeat(article.querySelector("canvas"), result.heat, about);
    else article.querySelector("canvas").remove();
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
