// The trip on this device, in IndexedDB. Users' trips are in this form: a change needs a migration.
//   plants    { id, block, number, crop, batch }
//   photos    { id, plant, name, time, position, result, readAs, correction, measure, severity, removed }
//   blobs     by "ID file", "ID picture" and "ID outlines"
//   settings  by name
const VERSION = 1;

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error ?? new Error("The browser's storage refused."));
  });

export async function openStore(onChangeElsewhere) {
  const name = `leafsight ${new URL(".", location.href).pathname}`;
  const opening = indexedDB.open(name, VERSION);
  opening.onupgradeneeded = () => ["plants", "photos", "blobs", "settings"].forEach((part) => opening.result.createObjectStore(part));
  const database = await settled(opening);
  const tabs = new BroadcastChannel(name);
  tabs.onmessage = onChangeElsewhere;
  const reading = (part) => database.transaction(part).objectStore(part);
  return {
    all: (part) => settled(reading(part).getAll()),
    get: (part, key) => settled(reading(part).get(key)),
    // All of the changes or none. Each is [part, key, value], and without a value it deletes.
    async write(changes) {
      const transaction = database.transaction(database.objectStoreNames, "readwrite");
      for (const [part, key, value] of changes) {
        if (value === undefined) transaction.objectStore(part).delete(key);
        else transaction.objectStore(part).put(value, key);
      }
      await settled(transaction);
      tabs.postMessage(null);
    },
  };
}
