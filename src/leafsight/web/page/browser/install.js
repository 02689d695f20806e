// Keeping the app on the device.
const INCOMING = `leafsight ${new URL(".", location.href)} incoming`;

/**
 * A large file, whose name changes with its content. The service worker takes it over from the
 * cache.
 * @type {(name: string) => Promise<Uint8Array>}
 */
export async function keptBytes(name) {
  const kept = await self.caches?.match(name);
  const response = kept ?? (await fetch(name));
  if (!response.ok) throw new Error(`${name}: ${response.status}`);
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (!kept)
    await self.caches
      ?.open(INCOMING)
      .then((cache) => cache.put(name, new Response(bytes)))
      .catch(() => {});
  return bytes;
}

/**
 * An update may be what mends an app whose model does not load.
 * @type {(events: EngineEvents) => void}
 */
export function seekUpdate({ offerUpdate }) {
  const workers = navigator.serviceWorker;
  if (!workers?.controller) return;
  workers.addEventListener("controllerchange", offerUpdate);
  workers
    .getRegistration()
    .then((own) => own?.update())
    .catch(() => {});
}

/** @type {(events: EngineEvents) => Promise<void>} */
export async function install({ report, offerUpdate }) {
  for (const [rel, href] of [
    ["manifest", "manifest.json"],
    ["apple-touch-icon", "icon-192.png"],
  ]) {
    document.head.append(Object.assign(document.createElement("link"), { rel, href }));
  }
  const workers = navigator.serviceWorker;
  if (!workers) return report("Offline use needs HTTPS");
  let controlled = Boolean(workers.controller);
  report(controlled ? "Works offline" : "Saving for offline…");
  workers.addEventListener("controllerchange", () => {
    if (!controlled) report("Works offline");
    else offerUpdate();
    controlled = true;
  });
  const failed = () => controlled || report("Not saved for offline");
  try {
    const registration = await workers.register("worker.js", { updateViaCache: "none" });
    const { installing } = registration;
    installing?.addEventListener("statechange", () => installing.state === "redundant" && failed());
    // A forced reload bypasses a worker that is installed all the same.
    if (registration.active && !controlled) {
      controlled = true;
      report("Works offline");
    }
    await registration.update();
  } catch {
    failed();
  }
}
