// Diagnosing by asking the server that this page came from.
import { Unreadable } from "./faults.js";

export const privacy = "Photos go to the computer that serves this page, and are not stored there.";
const PATIENCE = 15_000; // Milliseconds, and one more for every 100 bytes.

async function asked(address, body, bytes = 0) {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), PATIENCE + bytes / 100);
  try {
    const response = await fetch(address, { method: body ? "POST" : "GET", body, signal: giveUp.signal });
    return [response, await response.json()];
  } catch {
    throw new Error("The server does not answer.");
  } finally {
    clearTimeout(timer);
  }
}

const blobOf = (dataUrl) => new Blob([Uint8Array.from(atob(dataUrl.split(",")[1]), (byte) => byte.charCodeAt(0))], { type: "image/jpeg" });

export async function startEngine() {
  const engine = { about: (await asked("api/model"))[1] };

  async function sent(address, file, fields) {
    if (file.size > engine.about.most_bytes) throw new Unreadable("The photo is too large for the server.");
    const body = new FormData();
    body.append("photo", file, "photo");
    for (const [name, value] of Object.entries({ picture: true, ...fields() })) body.append(name, value);
    const [response, { picture, detail, ...result }] = await asked(address, body, file.size);
    const edition = response.headers.get("Leafsight-Model");
    if (edition && edition !== engine.about.edition) {
      engine.about = (await asked("api/model"))[1];
      return sent(address, file, fields);
    }
    if ([413, 422].includes(response.status)) throw new Unreadable(detail);
    if (!response.ok) throw new Error(detail ?? `The server answered ${response.status}.`);
    return { result, picture: picture && blobOf(picture) };
  }

  engine.diagnose = (file, crop) => sent("api/diagnose", file, () => ({ crop: crop ?? "", heat: engine.about.has_heatmaps }));
  engine.severity = (file) => sent("api/severity", file, () => ({}));
  return engine;
}
