// Blocks, and the names of the plants in them.
import { earlierFirst } from "./clock.js";
import { grouped } from "./groups.js";

// What an export calls the block without a name.
export const UNNAMED = "unnamed";

/**
 * The same for North and north: the twin of `caseless` in surveying/trip.py.
 * @type {(block: string) => string}
 */
export const blockKey = (block) =>
  (block.trim() || UNNAMED).normalize("NFC").toLowerCase().toUpperCase().replace(/\s+/g, " ");

/** @type {(plants: Plant[]) => Plant[][]} */
export const byBlock = (plants) => [...grouped(plants, (plant) => blockKey(plant.block)).values()];

/** @type {(plants: Plant[], block: string) => Plant[]} */
export const inBlock = (plants, block) =>
  plants.filter((plant) => blockKey(plant.block) === blockKey(block));

/** @type {(name: string) => number} */
const numberOf = (name) => (/^\d{1,9}$/.test(name) ? Number(name) : 0);

/** @type {(plants: Plant[]) => number} */
export const nextNumber = (plants) =>
  1 + plants.reduce((most, plant) => Math.max(most, numberOf(plant.name)), 0);

/**
 * What gives one block's plants one spelling of it, and each a name of its own. `survey` would
 * count two of one name as one. Moves, renames, restored photos and a second tab all lead here.
 * @type {(plants: Plant[]) => Change[]}
 */
export function settledBlock(plants) {
  const oldestFirst = [...plants].sort(
    (a, b) => earlierFirst(a.placed, b.placed) || earlierFirst(a.id, b.id),
  );
  const { block } = oldestFirst[0];
  const taken = new Set();
  let free = nextNumber(plants);
  return oldestFirst.flatMap((plant) => {
    let { name } = plant;
    while (taken.has(name)) name = numberOf(name) ? String(free++) : `${plant.name} (${free++})`;
    taken.add(name);
    const isSettled = name === plant.name && block === plant.block;
    return isSettled ? [] : [{ store: "plants", id: plant.id, patch: { block, name } }];
  });
}
