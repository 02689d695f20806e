// The words for a verdict's codes: the twin of diagnosis/sentences.py.
import { RULES } from "./rules.js";
import { capitalised, classOf, counted } from "./words.js";

/** @typedef {Record<string, string | undefined>} Words */

/** @type {(template: string, words: Words) => string} */
const filled = (template, words) => template.replace(/\{(\w+)\}/g, (_, name) => words[name] ?? "");

/** @type {(sentence: Sentence | undefined, model: KnownModel) => string} */
export function worded(sentence, model) {
  if (!sentence) return "";
  const { code, labels = [], text = "" } = sentence;
  const kinds = labels.map((label) => classOf(label, model));
  if (Object.hasOwn(RULES.summaries, code)) {
    return filled(RULES.summaries[code], summaryWords(sentence, kinds));
  }
  if (Object.hasOwn(RULES.reasons, code)) {
    return filled(RULES.reasons[code], reasonWords(sentence, kinds, model));
  }
  return text;
}

/** @type {(sentence: Sentence, kinds: Kind[]) => Words} */
function summaryWords({ code, crop }, kinds) {
  const health = code === "healthy" ? "healthy" : "sick";
  const withCrop = !crop && code !== "several";
  const names = kinds.map((kind) => (withCrop ? kind.short_with_crop : kind.short));
  return {
    crop: capitalised(crop ?? ""),
    subject: capitalised(crop ? `${crop}, ${health}` : health),
    names: names.slice(0, -1).join(", "),
    last: names.at(-1),
  };
}

/** @type {(sentence: Sentence, kinds: Kind[], model: KnownModel) => Words} */
function reasonWords({ code, crop, counts = [], cause }, kinds, model) {
  const names = kinds.map((kind) => kind.plain);
  if (code === "partly_sure") {
    const [part = [], whole = []] = kinds.map((kind) => kind.parts);
    const sure = capitalised(part.join(" and ").toLowerCase());
    return { sure, rest: whole.slice(part.length).join(" and ") };
  }
  if (code === "different_crops") {
    const each = names.map((name, index) => `${name} in ${counted(counts[index], "photo")}`);
    return { found: each.join("; ") };
  }
  return { crop, first: names[0], second: names[1], reason: worded(cause, model) };
}
