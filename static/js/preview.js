// Show what agents will be told of a rule, as it is typed.
const PAUSE_MILLISECONDS = 250;
const preview = document.querySelector("[data-preview]");
const form = document.getElementById("record");
let timer;
let newest;

async function refresh() {
  const request = (newest = fetch(preview.dataset.preview, { method: "POST", body: new FormData(form), headers: { Accept: "application/json" } }));
  const reply = await request.then((response) => response.json()).catch(() => null);
  if (reply && request === newest) document.getElementById("told").outerHTML = reply.html;
}

if (preview) {
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, PAUSE_MILLISECONDS);
  });
}
