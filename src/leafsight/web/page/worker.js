// The service worker. web/page_content.py puts EDITION, FILES and SERVER_FIRST above this line.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const PREFIX = `leafsight ${worker.registration.scope} `;
const CACHE = PREFIX + EDITION;
// Many hosts redirect index.html to its folder, and a redirected answer cannot open a page.
const NAMES = FILES.map((name) => (name === "index.html" ? "./" : name));
const ADDRESSES = new Set(NAMES.map((name) => new URL(name, worker.registration.scope).href));
// Browsers give WebAssembly threads only to a page with these headers, which static hosts lack.
const ISOLATION = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};
const SERVER_PATIENCE = 3000;

async function saveEverything() {
  const cache = await caches.open(CACHE);
  /** @param {string} name */
  const save = async (name) => {
    // These names change with their content, so a copy that is already here will do.
    const kept = /\.(onnx|wasm)$/.test(name) && (await caches.match(name));
    await (kept ? cache.put(name, kept) : cache.add(new Request(name, { cache: "reload" })));
  };
  await Promise.all(NAMES.map(save));
  await worker.skipWaiting();
}

async function dropEarlierEditions() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
  }
  await worker.clients.claim();
}

/**
 * A served page comes from its server while that answers: another program may have the port now.
 * @type {(request: Request) => Promise<Response | undefined>}
 */
function fromServer(request) {
  const patience = new Promise((giveUp) => setTimeout(giveUp, SERVER_PATIENCE));
  // A proxy answers for a server that is down.
  const answered = fetch(request).then((response) =>
    response.status < 500 ? response : undefined,
  );
  return Promise.race([answered.catch(() => undefined), patience]);
}

/** @type {(request: Request, address: string) => Promise<Response>} */
async function answer(request, address) {
  const served = SERVER_FIRST && (await fromServer(request));
  if (served) return served;
  const kept = await caches.match(address, { cacheName: CACHE, ignoreVary: true });
  if (!kept) return fetch(request);
  if (SERVER_FIRST) return kept;
  const headers = { ...Object.fromEntries(kept.headers), ...ISOLATION };
  return new Response(kept.body, { headers });
}

worker.addEventListener("install", (event) => event.waitUntil(saveEverything()));
worker.addEventListener("activate", (event) => event.waitUntil(dropEarlierEditions()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const address = request.url.replace(/[?#].*/, "").replace(/\/index\.html$/, "/");
  if (request.method === "GET" && ADDRESSES.has(address))
    event.respondWith(answer(request, address));
});
