// Diagnosing by asking the server that this page came from.
export const privacy = "Photos go to the computer that serves this page, and are not stored.";

export async function startEngine() {
  const about = await (await fetch("api/model")).json();

  async function diagnose(file, crop) {
    const body = new FormData();
    body.append("photo", file);
    body.append("crop", crop ?? "");
    body.append("heat", about.has_heatmaps);
    const response = await fetch("api/diagnose", { method: "POST", body }).catch(() => {
      throw new Error("The photo could not be sent. Check that the server is running and in reach.");
    });
    const answer = await response.json().catch(() => ({}));
    if (!response.ok) throw new Error(answer.detail ?? `The server answered ${response.status}. Try again.`);
    return answer;
  }

  return { about, diagnose };
}
