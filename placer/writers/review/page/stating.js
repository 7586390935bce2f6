// Telling placer of a home, an own place, or a word that is no place. Each goes into placer.toml.

const WORD_SOURCES = ["tag", "title", "caption", "album", "file name"];

function field(label, name, properties) {
  const input = Object.assign(el("input"), { name, autocomplete: "off" }, properties);
  return el("label", el("span", label), input);
}

/** `statementOf` turns the form's values into a part of placer.toml. */
function askToState(title, about, fields, statementOf) {
  $("stating-title").textContent = title;
  $("stating-fields").replaceChildren(el("p.quiet", about), ...fields);
  $("stating-fault").textContent = "";
  $("cancel-stating").onclick = () => $("stating").close();
  $("stating-form").onsubmit = async (event) => {
    event.preventDefault();
    const given = [...new FormData(event.target)].filter(([, value]) => value.trim());
    try {
      await ask("statements", statementOf(Object.fromEntries(given)));
      await sync();
      $("stating").close();
      toast("Added to placer.toml");
    } catch (error) {
      $("stating-fault").textContent = error.message;
    }
  };
  $("stating").showModal();
}

const labelled = ({ lat, lon, place }) => ({ lat, lon, ...(place && { place }) });

function stateHome(spot) {
  askToState(
    `Home in ${placeName(spot)}`,
    "Everyday photos of that time are then suggested there. Leave a date out for an open end.",
    [
      field("From", "from", { placeholder: "2018-06" }),
      field("To", "to", { placeholder: "2023" }),
      field("Write them without a review", "write", { type: "checkbox" }),
    ],
    ({ write, ...period }) => ({ home: { ...labelled(spot), ...period, write: Boolean(write) } }),
  );
}

function stateOwnPlace(spot) {
  const radius = spot.radius_km && { radius_km: spot.radius_km };
  askToState(
    `Your own name for ${placeName(spot)}`,
    "Photos with this word in a keyword, caption, folder or file name are then placed there.",
    [field("Name", "name", { placeholder: "Grandma", required: true })],
    ({ name }) => ({ place: { name, ...labelled(spot), ...radius } }),
  );
}

function stateNoPlace(word) {
  askToState(
    "A word that is no place",
    "It then places no photo in this library. Use it for the names of people and pets.",
    [field("Word", "word", { value: word, required: true })],
    ({ word }) => ({ not_places: [word] }),
  );
}

function statementButtons(photo) {
  const spot = !["unknown", "rejected"].includes(photo.state) && spotOf(photo);
  const isExact = spot && !(spot.radius_km > WIDEST_KM);
  const words = photo.evidence.filter(({ source }) => WORD_SOURCES.includes(source));
  return [
    isExact && button("tell.home", () => stateHome(spot), "This is home"),
    isExact && button("tell.own-place", () => stateOwnPlace(spot), "Name this place"),
    ...[...new Set(words.map(({ term }) => termWords(photo, term)))].map((word) =>
      button("tell.no-place", () => stateNoPlace(word), `“${word}” is no place`),
    ),
  ].filter(Boolean);
}
