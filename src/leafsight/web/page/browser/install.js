// Keeping the app on the device.
export async function install(report, isIdle) {
  for (const [rel, href] of [["manifest", "manifest.json"], ["apple-touch-icon", "icon-192.png"]]) {
    document.head.append(Object.assign(document.createElement("link"), { rel, href }));
  }
  const workers = navigator.serviceWorker;
  if (!workers) return report("Offline use needs HTTPS");
  let controlled = Boolean(workers.controller);
  report(controlled ? "Works offline" : "Saving for offline…");
  workers.addEventListener("controllerchange", () => {
    if (!controlled) report("Works offline");
    else if (isIdle()) location.reload();
    else report("Reload for the new model");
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
