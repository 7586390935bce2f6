// The decisions file: the cells that csv.py writes, and one more column.

const CHANCE_KM = [1, 10, 100, 1000];
const CHANCES = CHANCE_KM.map((km) => `p_${km}km`);
const COLUMNS = [
  ...["id", "path", "status", "lat", "lon", "place", "radius_km"],
  ...[...CHANCES, "evidence", "alternatives", "write", "held", "fingerprint", "decision"],
];
const FORMULA = /^'*(?:[\t\r]|\s*[=+\-@])/;

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  const guarded = FORMULA.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

function exportedRow(photo) {
  const { id, path, fingerprint, decision } = photo;
  const alternative = ({ place, lat, lon, probability }) =>
    [place, `(${lat}, ${lon})`, probability !== null && `p=${probability}`]
      .filter(Boolean)
      .join(" ");
  // What spoke for the estimate says nothing of a place that the user chose.
  const row =
    decision?.kind === "moved"
      ? { id, path, fingerprint, status: "placed", ...decision }
      : {
          ...photo,
          evidence: photo.evidence.map(({ term, source }) => `${term} (${source})`).join(" | "),
          alternatives: photo.alternatives.map(alternative).join(" | "),
        };
  row.decision = decision?.kind;
  return COLUMNS.map((column) => cell(row[column])).join(",");
}

function downloadDecisions() {
  const lines = [COLUMNS.join(","), ...photos.map(exportedRow)];
  const href = URL.createObjectURL(
    new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" }),
  );
  Object.assign(el("a"), { href, download: "decisions.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  toast("Next, run placer apply on the downloaded file", 8);
}
