// Sending a form leaves its page. What was typed there and not saved is put back on the next visit.
const user = document.body.dataset.user;
const PREFIX = "hark-draft ";
const draftName = `${PREFIX}${user} ${location.pathname}`;
const TEXT = "input[type=text], input[type=date], textarea";
const CHOICE = "select, input[type=checkbox]";

const read = (name) => JSON.parse(sessionStorage.getItem(name) ?? "[]");
// The plan's lists all post to one address.
const placeOf = (form) => new URL(form.getAttribute("action") ?? "", location.href).pathname + (form.dataset.list ?? "");
const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
const nameOf = (field) => (field.type === "checkbox" ? `${field.name} ${field.value}` : field.name);
// With the revision that it began with, the server notices an edit that came meanwhile.
const fieldsOf = (form) => [...form.elements].filter((field) => field.matches(`${TEXT}, ${CHOICE}, [name=base_revision]`));

function keep(sentForm) {
  const drafts = [];
  for (const form of document.querySelectorAll("form[method=post]")) {
    const isSent = form === sentForm;
    const hasText = [...form.querySelectorAll(TEXT)].some((field) => field.value !== (isSent ? "" : field.defaultValue));
    if (!hasText) continue;
    const values = Object.fromEntries(fieldsOf(form).map((field) => [nameOf(field), valueOf(field)]));
    drafts.push({ place: placeOf(form), isSent, values });
  }
  sessionStorage.setItem(draftName, JSON.stringify(drafts));
}

// The page that follows a form tells whether it was saved.
function settle() {
  const isUnsaved = "unsaved" in document.body.dataset || document.cookie.includes("hark_unsaved=1");
  document.cookie = "hark_unsaved=; path=/; max-age=0";
  for (const name of Object.keys(sessionStorage).filter((name) => name.startsWith(PREFIX))) {
    const left = read(name).filter((draft) => isUnsaved || !draft.isSent);
    if (left.length) sessionStorage.setItem(name, JSON.stringify(left.map((draft) => ({ ...draft, isSent: false }))));
    else sessionStorage.removeItem(name);
  }
}

function putBack({ place, values }) {
  for (const form of document.querySelectorAll("form[method=post]")) {
    const fields = placeOf(form) === place ? fieldsOf(form) : [];
    if (!fields.some((field) => field.matches(TEXT) && field.name in values)) continue;
    for (const field of fields.filter((field) => nameOf(field) in values)) {
      field[field.type === "checkbox" ? "checked" : "value"] = values[nameOf(field)];
    }
    form.closest("details")?.setAttribute("open", "");
    return;
  }
}

settle();
if (user && !("unsaved" in document.body.dataset)) {
  read(draftName).forEach(putBack);
  sessionStorage.removeItem(draftName);
  document.addEventListener("submit", (event) => event.defaultPrevented || keep(event.target));
}
