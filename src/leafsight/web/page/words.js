// Small pieces of text.
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
// Rounded so that no answer is shown as beyond doubt.
export const certainty = (probability) => `${Math.round(100 * Math.min(probability, 0.99))}%`;
export const filled = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => values[name]);
// A trip may hold verdicts of a model that has since been replaced.
export const classOf = (label, about) => about.classes.find((kind) => kind.label === label) ?? about.earlierClasses.find((kind) => kind.label === label);
