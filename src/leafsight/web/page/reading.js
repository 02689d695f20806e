// Works through the photos that wait, one at a time, which bounds the memory that a phone needs.
import { Unreadable } from "./faults.js";

const RETRY_AFTER = 4000;

export class Reader {
  fault = null; // Why photos are waiting, if they cannot be read now.
  #working = false;
  #timer;

  constructor(trip, engine, onProgress) {
    Object.assign(this, { trip, engine, onProgress });
  }

  get waiting() {
    return this.trip.photos.filter((photo) => this.trip.needsReading(photo) || (photo.measure && !photo.severity));
  }

  async work() {
    if (this.#working) return;
    clearTimeout(this.#timer);
    this.#working = true;
    let photo;
    try {
      while ((photo = this.waiting[0])) await this.#read(photo);
      this.fault = null;
    } catch (error) {
      this.fault = error.message;
      this.#timer = setTimeout(() => this.work(), RETRY_AFTER);
    }
    this.#working = false;
    this.onProgress();
  }

  async #read(photo) {
    const { trip, engine } = this;
    const [file, { crop }, diagnosing] = [await trip.blob(photo, "file"), trip.plants.get(photo.plant), trip.needsReading(photo)];
    const read = async () => {
      await file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Unreadable("The file cannot be opened.")));
      if (!diagnosing) return engine.severity(file);
      if (crop && !engine.about.crops.includes(crop)) throw new Unreadable(`This model does not know ${crop}. Choose another crop.`);
      return engine.diagnose(file, crop || null);
    };
    const { result, picture } = await read().catch((error) => {
      if (error instanceof Unreadable) return { result: { status: "unreadable", reason: error.message } };
      throw error;
    });
    this.fault = null;
    if (diagnosing) await trip.change([photo], { result: { ...result, framing: engine.about.framing }, readAs: crop }, { picture });
    else await trip.change([photo], { severity: result }, { outlines: picture });
    if (diagnosing) this.onProgress(photo);
  }
}
