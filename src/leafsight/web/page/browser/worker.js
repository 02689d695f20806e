// The service worker. The export puts EDITION and FILES above this line.
const PREFIX = `leafsight ${self.registration.scope} `;
const CACHE = PREFIX + EDITION;
// Browsers give WebAssembly threads only to a page with these headers, which static hosts do not send.
const ISOLATION = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };

async function saveEverything() {
  const cache = await caches.open(CACHE);
  // Many hosts redirect index.html to its folder, and a redirected answer cannot open a page.
  const names = FILES.map((name) => (name === "index.html" ? "./" : name));
  const save = async (name) => {
    // These names change with their content, so a copy that is already here will do.
    const kept = /\.(onnx|wasm)$/.test(name) && (await caches.match(name));
    await (kept ? cache.put(name, kept) : cache.add(new Request(name, { cache: "reload" })));
  };
  await Promise.all(names.map(save));
  await self.skipWaiting();
}

async function dropEarlierEditions() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
  }
  await self.clients.claim();
}

async function answer(request) {
  const url = request.url.replace(/\/index\.html(?=$|[?#])/, "/");
  const kept = await caches.match(url, { cacheName: CACHE, ignoreSearch: true, ignoreVary: true });
  if (!kept) return fetch(request);
  return new Response(kept.body, { headers: { ...Object.fromEntries(kept.headers), ...ISOLATION } });
}

self.addEventListener("install", (event) => event.waitUntil(saveEverything()));
self.addEventListener("activate", (event) => event.waitUntil(dropEarlierEditions()));
self.addEventListener("fetch", (event) => event.request.method === "GET" && event.respondWith(answer(event.request)));
