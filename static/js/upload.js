// A plain form sends 4 MiB and no folder names. This sends any amount, in parts, with paths.

const DOCUMENT_BYTES = 2 * 1024 * 1024;
const FILES_A_PART = 100;
const FILES_NAMED = 20;
const NO_ANSWER = "No answer came from Hark. Check your connection, and upload the files again.";
const READABLE = /\.(md|markdown|mdx|mdc|rst|adoc|asciidoc|txt|jsonl?|ndjson|(cursor|windsurf|cline|roo|continue)rules|augment-guidelines|goosehints)$/i;
// Proof that the chosen folder is a repository, whose own name is no part of any path
const AT_THE_TOP = /^[^/]+\/\.(git|hark|gitmodules)(\/|$)/;
// Any folder may hold these, and what they cover depends on where it lies.
const FOR_AGENTS = /(^|\/)((AGENTS|CLAUDE|GEMINI|QWEN)(\.\w+)?\.md$|\.(claude|cursor|codex|gemini|github|roo|windsurf|devin|cline|kiro|kilocode|continue|augment|amazonq|junie|trae|qoder|aiassistant|agents?|goosehints)(rules|-guidelines)?(\/|$))/i;
const NEVER_READ = /(^|\/)(\.git|node_modules|\.venv)\//;

const form = document.querySelector("#upload");
if (form) {
  form.querySelector("#folder").closest(".field").hidden = false;
  form.querySelector("#folder").addEventListener("change", askWhereItLies);
  askWhereItLies();
  form.addEventListener("submit", async (event) => {
    const files = chosen();
    if (event.submitter?.name === "repository" || !files.length) return;
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    const status = form.querySelector("[role=status]");
    try {
      location.assign(await upload(files, (sent) => (status.textContent = `Sent ${sent} of ${files.length}`)));
    } catch (error) {
      status.textContent = error.message;
    } finally {
      form.ariaBusy = "false";
    }
  });
}

function askWhereItLies() {
  const files = [...form.querySelector("#folder").files];
  const isInDoubt = !isCheckout(files) && files.some((file) => isRead(file) && FOR_AGENTS.test(file.webkitRelativePath));
  const place = form.querySelector("#place");
  place.value = "";
  place.disabled = place.closest(".field").hidden = !isInDoubt;
}

function isCheckout(files) {
  return files.some((file) => AT_THE_TOP.test(file.webkitRelativePath));
}

function isRead({ webkitRelativePath: path }) {
  return READABLE.test(path) && !NEVER_READ.test(path);
}

function chosen() {
  const inFolder = [...form.querySelector("#folder").files];
  const folder = pathOfFolder(inFolder);
  return [
    ...[...form.querySelector("#files").files].map((file) => [file.name, file]),
    ...inFolder.filter(isRead).map((file) => [[...folder, ...file.webkitRelativePath.split("/").slice(1)].join("/"), file]),
  ];
}

// Its parts, from the repository's top
function pathOfFolder(files) {
  if (!files.length || isCheckout(files)) return [];
  const place = form.querySelector("#place");
  if (place.disabled) return files[0].webkitRelativePath.split("/", 1).filter((name) => !/-(main|master)$/i.test(name));
  return place.value.trim().split(/[/\\]/).filter((part) => part && !/^\.\.?$/.test(part));
}

// A repository has too many to name them all.
function passedOver() {
  const paths = [...form.querySelector("#folder").files].filter((file) => !isRead(file)).map((file) => file.webkitRelativePath);
  const named = paths.filter((path) => !NEVER_READ.test(path)).slice(0, FILES_NAMED);
  const skipped = named.map((path) => ({ path, reason: "it is not a document" }));
  const more = paths.length - named.length;
  return more ? [...skipped, { path: `${more} more files`, reason: "they are not documents, or lie in .git, node_modules or .venv" }] : skipped;
}

async function upload(files, progress) {
  const token = form.csrfmiddlewaretoken.value;
  let address = form.dataset.start;
  for (let sent = 0; ; ) {
    const part = { files: [], skipped: sent ? [] : passedOver() };
    const last = Math.min(sent + FILES_A_PART, files.length);
    for (let size = 0; sent < last; sent++) {
      const [path, file] = files[sent];
      if (file.size > DOCUMENT_BYTES) part.skipped.push({ path, reason: "it is over the limit of 2 MiB" });
      else if ((size += file.size) > DOCUMENT_BYTES) break;
      else part.files.push({ path, content: await base64(file) });
    }
    const response = await fetch(address, {
      method: "POST",
      // With the page's token, the server takes the same files from this page only once.
      headers: { "Content-Type": "application/json", "X-CSRFToken": token, "Hark-Page": token },
      body: JSON.stringify({ ...part, more: sent < files.length, read_as: form.read_as.value, repo: form.repo?.value }),
    }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    if (!reply) throw new Error(NO_ANSWER);
    if (!response.ok) throw new Error(reply.detail ?? JSON.stringify(reply));
    if (sent === files.length) return new URL(reply.url).pathname;
    address = `/api/v1/imports/${reply.batch}/files/`;
    progress(sent);
  }
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
