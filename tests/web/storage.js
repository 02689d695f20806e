// Runs before the page, and lets a test do to IndexedDB what browsers and full disks do.
{
  /** @type {IDBDatabase[]} */
  const connections = [];
  const { put } = IDBObjectStore.prototype;
  const { open } = IDBFactory.prototype;
  const { transaction: begin } = IDBDatabase.prototype;
  let running = 0;

  /** @type {(request: IDBRequest) => Promise<any>} */
  const settled = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  const storage = {
    /** @type {string | null} */
    fault: null,

    async idle() {
      do await new Promise((later) => setTimeout(later, 5));
      while (running);
    },

    closeConnections() {
      for (const connection of connections.splice(0)) connection.close();
    },

    /**
     * Each entry is a store, a key and a value. No value deletes, and `base64` makes a blob.
     * The connection stays open, as a page's own would.
     * @param {string} name
     * @param {[string, IDBValidKey, any][]} entries
     */
    async write(name, entries) {
      const opening = open.call(indexedDB, name, 1);
      opening.onupgradeneeded = () => {
        for (const store of ["plants", "photos", "blobs", "settings"])
          opening.result.createObjectStore(store);
      };
      /** @type {IDBDatabase} */
      const database = await settled(opening);
      const transaction = database.transaction([...database.objectStoreNames], "readwrite");
      for (const [store, key, value] of entries) {
        const bytes =
          value?.base64 && Uint8Array.from(atob(value.base64), (byte) => byte.charCodeAt(0));
        if (value === null) transaction.objectStore(store).delete(key);
        else put.call(transaction.objectStore(store), bytes ? new Blob([bytes]) : value, key);
      }
      await new Promise((done) => transaction.addEventListener("complete", done));
    },

    /**
     * @param {string} name
     * @param {string} store
     */
    async keys(name, store) {
      const database = await settled(open.call(indexedDB, name));
      return settled(database.transaction(store).objectStore(store).getAllKeys());
    },
  };

  IDBObjectStore.prototype.put = function (value, key) {
    if (storage.fault === "full") throw new DOMException("Full.", "QuotaExceededError");
    const request = put.call(this, value, key);
    if (storage.fault === "abort") this.transaction.abort();
    return request;
  };
  IDBDatabase.prototype.transaction = function (...values) {
    const transaction = begin.apply(this, values);
    running++;
    for (const end of ["complete", "abort"]) transaction.addEventListener(end, () => running--);
    return transaction;
  };
  IDBFactory.prototype.open = function (name, version) {
    if (storage.fault === "shut") throw new DOMException("Shut.", "SecurityError");
    const request = open.call(this, name, version);
    request.addEventListener("success", () => connections.push(request.result));
    return request;
  };
  Object.assign(window, { storage });
}
