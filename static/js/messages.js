// The messages at the top of a page. They stay in view, so each can be closed.
const place = document.getElementById("messages");
const QUICK_MILLISECONDS = 1500;
let shownAt = 0;

export function addCloseButtons() {
  for (const notice of place?.querySelectorAll(".notice:not(:has(.close))") ?? []) {
    const fields = { className: "close", type: "button", textContent: "×", ariaLabel: "Close this message" };
    notice.append(Object.assign(document.createElement("button"), fields, { onclick: () => notice.remove() }));
  }
}

// Each of several quick ticks keeps its own Undo for a moment.
export function showMessages(notices) {
  const recent = Date.now() - shownAt < QUICK_MILLISECONDS ? [...place.querySelectorAll(".notice:has(form)")] : [];
  place.replaceChildren(...recent.slice(-2), ...notices);
  shownAt = Date.now();
  addCloseButtons();
}

export function showError(textContent) {
  const notice = Object.assign(document.createElement("div"), { className: "notice notice-error with-action", role: "alert" });
  notice.append(Object.assign(document.createElement("p"), { className: "grow", textContent }));
  showMessages([notice]);
}
