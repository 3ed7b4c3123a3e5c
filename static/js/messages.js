// The messages at the top of a page. They stay in view, so each can be closed.
const place = document.getElementById("messages");

export function addCloseButtons() {
  for (const notice of place?.children ?? []) {
    const fields = { className: "close", type: "button", textContent: "×", ariaLabel: "Close this message" };
    notice.append(Object.assign(document.createElement("button"), fields, { onclick: () => notice.remove() }));
  }
}

export function showMessages(notices) {
  place.replaceChildren(...notices);
  addCloseButtons();
}

export function showError(textContent) {
  const notice = Object.assign(document.createElement("div"), { className: "notice notice-error with-action", role: "alert" });
  notice.append(Object.assign(document.createElement("p"), { className: "grow", textContent }));
  showMessages([notice]);
}
