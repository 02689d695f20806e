// The records in memory, and every change on its way to the storage.
// A change that the storage refuses stays here, counts as made, and is tried again.
import * as database from "./database.js";
import { mended } from "./records.js";

const FIRST_RETRY = 2000;
const LONGEST_RETRY = 60_000;

/**
 * Changes that are stored together or not at all.
 * @typedef {object} Batch
 * @property {Change[]} changes
 * @property {boolean} due
 * @property {boolean} [hidden] Until the storage has answered.
 * @property {boolean} [patient] It is safe elsewhere, and lets other batches go first.
 * @property {unknown} [fault]
 * @property {() => void} [onTried]
 * @property {() => void} [onStored]
 */

/** @type {(address: Address) => string} */
const keyOf = ({ store, id }) => `${store} ${id}`;

export class Journal {
  /** @type {{ [Store in StoreName]: Map<string, Records[Store]> }} */
  records = {
    trips: new Map(),
    plants: new Map(),
    photos: new Map(),
    settings: new Map(),
    models: new Map(),
  };
  /** It rises whenever `records` changes. */
  revision = 0;
  /** Whether the stored records could not be read. */
  unread = false;

  /** @type {Batch[]} */
  #batches = [];
  /** @type {Promise<unknown>} */
  #lastTurn = Promise.resolve();
  #tabs = new BroadcastChannel(database.DATABASE_NAME);
  #retryAfter = FIRST_RETRY;
  /** @type {number | undefined} */
  #retryTimer;
  #onChange;

  /** @param {() => void} onChange Called only once the storage has answered. */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#tabs.onmessage = ({ data }) => this.load(data);
  }

  /** The changes that the storage has refused, and that closing the page would lose. */
  get refused() {
    return this.#batches
      .filter((batch) => batch.fault)
      .flatMap(({ changes, patient }) =>
        patient ? changes.filter(({ patch }) => patch) : changes,
      );
  }

  /** The ids of the photos whose files are only in memory. */
  get refusedPhotos() {
    return new Set(this.refused.filter((change) => change.attachments?.file).map(({ id }) => id));
  }

  /** Whether `records` holds a change that the storage has yet to take or refuse. */
  get isAhead() {
    return this.#batches.some(
      ({ due, hidden, patient, fault }) => due && !(hidden || patient || fault),
    );
  }

  /**
   * Reads the records that another tab has changed, or else all.
   * @param {Address[]} [addresses]
   */
  load(addresses) {
    return this.#inTurn(async () => {
      try {
        this.#take(await database.read(addresses), !addresses);
        if (!addresses) this.unread = false;
      } catch {
        this.unread = true;
        this.#retryLater();
      }
    });
  }

  /**
   * The changes count at once. The promise tells when the storage has answered, and never fails.
   * @param {Change[]} changes
   * @returns {Promise<void>}
   */
  change(changes) {
    if (!changes.length) return Promise.resolve();
    return new Promise((onTried) => this.#enqueue({ changes, due: true, onTried }));
  }

  /**
   * For a new photo, which nothing sees until the storage has taken or refused it.
   * @param {Change[]} changes
   * @returns {Promise<void>}
   */
  storeFirst(changes) {
    return new Promise((onTried) => this.#enqueue({ changes, due: true, hidden: true, onTried }));
  }

  /**
   * For what is safe elsewhere until it has been stored here, which may be never.
   * @param {Change[]} changes
   * @returns {Promise<void>}
   */
  storeInTime(changes) {
    return new Promise((onStored) =>
      this.#enqueue({ changes, due: true, patient: true, onStored }),
    );
  }

  /**
   * @template {keyof Attachments} K
   * @param {string} id
   * @param {K} kind
   * @returns {Promise<Attachments[K]>}
   */
  async attachment(id, kind) {
    const changes = this.#batches.flatMap((batch) => batch.changes);
    const held = changes.findLast((change) => change.id === id && change.attachments?.[kind]);
    return held?.attachments?.[kind] ?? database.readAttachment(id, kind);
  }

  retry() {
    clearTimeout(this.#retryTimer);
    this.#retryTimer = undefined;
    if (this.unread) this.load();
    for (const batch of this.#batches.filter((batch) => !batch.due)) {
      batch.due = true;
      this.#inTurn(() => this.#writeNext());
    }
  }

  #retryLater() {
    if (this.#retryTimer !== undefined) return;
    this.#retryTimer = setTimeout(() => this.retry(), this.#retryAfter);
    this.#retryAfter = Math.min(2 * this.#retryAfter, LONGEST_RETRY);
  }

  /**
   * One read or write at a time, so that a read never puts back what a write has replaced.
   * @param {() => Promise<void>} work
   */
  #inTurn(work) {
    this.#lastTurn = this.#lastTurn.then(work).then(this.#onChange).catch(reportError);
    return this.#lastTurn;
  }

  /** @param {Batch} batch */
  #enqueue(batch) {
    this.#batches.push(batch);
    if (!batch.hidden) this.#remember(batch.changes);
    this.#inTurn(() => this.#writeNext());
  }

  async #writeNext() {
    const due = this.#batches.filter((batch) => batch.due);
    const batch = due.find(({ patient }) => !patient) ?? due[0];
    try {
      await database.write(batch.changes);
      this.#settle(batch);
    } catch (error) {
      Object.assign(batch, { due: false, fault: error ?? true });
      this.#retryLater();
    }
    if (batch.hidden) this.#remember(batch.changes);
    batch.hidden = false;
    batch.onTried?.();
  }

  /** @param {Batch} stored */
  #settle(stored) {
    const place = this.#batches.indexOf(stored);
    this.#batches.splice(place, 1);
    for (const earlier of this.#batches.slice(0, place)) overtake(earlier, stored.changes);
    if (!this.#batches.length) this.#retryAfter = FIRST_RETRY;
    this.#tabs.postMessage(stored.changes.map(({ store, id }) => ({ store, id })));
    stored.onStored?.();
    if (stored.changes.some((change) => change.erase)) this.retry(); // There may be room now.
  }

  /**
   * @param {Found[]} found
   * @param {boolean} isEverything
   */
  #take(found, isEverything) {
    if (isEverything) for (const records of Object.values(this.records)) records.clear();
    for (const entry of found) this.#put(entry, mended(entry));
    const replaced = new Set(found.map(keyOf));
    const unstored = this.#batches.flatMap((batch) => (batch.hidden ? [] : batch.changes));
    this.#remember(unstored.filter((change) => isEverything || replaced.has(keyOf(change))));
  }

  /** @param {Change[]} changes */
  #remember(changes) {
    for (const change of changes) {
      const record = this.records[change.store].get(change.id) ?? change.create;
      this.#put(change, record && !change.erase ? { ...record, ...change.patch } : undefined);
    }
    this.revision++;
  }

  /**
   * @param {Address} address
   * @param {object | undefined} record
   */
  #put({ store, id }, record) {
    /** @type {Map<string, object>} */
    const records = this.records[store];
    if (record) records.set(id, record);
    else records.delete(id);
  }
}

/**
 * Later changes were stored before a batch. It must not undo them when its own turn comes.
 * @type {(batch: Batch, later: Change[]) => void}
 */
function overtake(batch, later) {
  const own = new Set(batch.changes.map(keyOf));
  const shared = later.filter((change) => own.has(keyOf(change)));
  const erased = new Set(shared.filter((change) => change.erase).map(keyOf));
  const all = [...batch.changes, ...shared.filter((change) => change.patch)];
  batch.changes = all.filter((change) => !erased.has(keyOf(change)));
}
