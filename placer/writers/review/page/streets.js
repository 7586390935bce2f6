// Street tiles are all that the page can load from a network. While they are off, a second policy
// forbids them too. A policy cannot be lifted, so the switch reloads the page. The choice lives
// in this tab's history entry, where no link can set it, and a new tab starts offline.

const streets = Object.hasOwn(TILE_SERVERS, history.state?.streets) ? history.state.streets : "";
const beforeSwitch = history.state?.carried;
history.replaceState({ streets }, "");

document.head.append(
  Object.assign(document.createElement("meta"), {
    httpEquiv: "Content-Security-Policy",
    content: `img-src ${PICTURE_SOURCES} ${TILE_SERVERS[streets] ?? ""}`,
  }),
);

/** `carried` comes back as `beforeSwitch`. */
function switchStreets(server, carried) {
  history.replaceState({ streets: server, carried }, "");
  location.reload();
}
