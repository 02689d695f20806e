// Small pieces of text, and what a label stands for.

/** @type {(text: string) => string} */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/**
 * Rounded so that no answer is shown as beyond doubt.
 * @type {(probability: number) => string}
 */
export const certainty = (probability) => `${Math.round(100 * Math.min(probability, 0.99))}%`;

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(plant: { block: string, name: string }) => string} */
export const plantTitle = ({ block, name }) =>
  block ? `${block}, plant ${name}` : `Plant ${name}`;

/** @type {(trip: TripRecord) => string} */
export const tripTitle = (trip) => trip.name || (trip.casual ? "Single photos" : "Trip");

/**
 * For a label whose class the browser has lost.
 * @type {(label: string) => Kind}
 */
export const unknownKind = (label) => ({
  label,
  name: label,
  plain: label,
  short: label,
  short_with_crop: label,
  condition: label,
  crop: null,
  cause: "",
  look_for: "",
  parts: [label],
  includes: [label],
  own_notes: false,
  healthy: false,
  other: false,
  no_leaf: false,
});

/** @type {WeakMap<KnownModel, Map<string, Kind>>} */
const indexes = new WeakMap();

/** @type {(label: string, model: KnownModel) => Kind | undefined} */
export function knownClass(label, model) {
  const index = indexes.get(model) ?? new Map(model.classes.map((kind) => [kind.label, kind]));
  indexes.set(model, index);
  return index.get(label);
}

/** @type {(label: string, model: KnownModel) => Kind} */
export const classOf = (label, model) => knownClass(label, model) ?? unknownKind(label);
