// The device's position, only while the user has it turned on. Android strips it from uploaded photos.
const FRESH_FOR = 60_000;
let [watch, fix] = [undefined, undefined];

export function followPosition(on, report) {
  if (watch !== undefined) navigator.geolocation.clearWatch(watch);
  [watch, fix] = [undefined, undefined];
  if (!on) return report("");
  if (!isSecureContext) return report("Browsers give a position only to HTTPS pages, such as the offline app.");
  report("Seeking the position…");
  watch = navigator.geolocation.watchPosition(
    (found) => {
      fix = found;
      report(`Position known to ${Math.ceil(found.coords.accuracy)} m.`);
    },
    (error) => report(error.code === error.PERMISSION_DENIED ? "The browser is not allowed to use the position." : "No position yet."),
    { enableHighAccuracy: true },
  );
}

const placeOf = ({ coords: { latitude, longitude } }) => ({ latitude, longitude });

// An old fix may be of another plant, so it is better to have none.
export const knownPosition = () => (fix && Date.now() - fix.timestamp < FRESH_FOR ? placeOf(fix) : undefined);

// The watch rests while the camera is open, so each photo asks afresh.
export const freshPosition = () =>
  new Promise((resolve) => {
    if (watch === undefined) return resolve();
    const options = { enableHighAccuracy: true, maximumAge: 3000, timeout: 15_000 };
    navigator.geolocation.getCurrentPosition((found) => resolve(placeOf(found)), () => resolve(), options);
  });
