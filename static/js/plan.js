// The plan's forms, sent without leaving the page, so that steps can be typed one after another.
import { showError, showMessages } from "./messages.js";
import { postForPage } from "./sending.js";

let lastRequest = Promise.resolve();

async function send(address, body, field) {
  const { page, message } = await postForPage(address, body);
  if (!page) {
    if (!field) return showError(message);
    const typed = body.get("title");
    field.value ||= typed;
    return showError(field.value === typed ? message : `${message} You had typed: ${typed}`);
  }
  const focused = document.activeElement.id;
  for (const part of document.querySelectorAll("[data-live]")) {
    part.replaceChildren(...(page.getElementById(part.id)?.childNodes ?? []));
  }
  showMessages(page.getElementById("messages").children);
  document.getElementById(focused)?.focus();
}

document.addEventListener(
  "submit",
  (event) => {
    const { target: form, submitter } = event;
    if (!form.matches("[data-stays]")) return;
    event.preventDefault();
    const body = new FormData(form, submitter);
    const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    const field = form.querySelector("input[type=text]");
    if (field) field.value = "";
    field?.focus();
    lastRequest = lastRequest.then(() => send(address, body, field));
  },
  true,
);

// The second click of two would land on the row that has taken this one's place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-live] button")) event.preventDefault();
});
