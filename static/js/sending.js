// Send one of the page's forms, and say what is known of its fate.
const SIGNED_OUT = "You are signed out, so that was not saved. Sign in from another tab, then send it again here.";
const UNANSWERED = "No answer came from Hark, so that may or may not have been saved.";

// Signing in again changes the token, and the page still has the old one.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";

export async function post(address, body) {
  body.set("csrfmiddlewaretoken", csrfToken());
  try {
    const response = await fetch(address, { method: "POST", body, redirect: "manual", headers: { Accept: "application/json" } });
    if (response.type === "opaqueredirect" || response.status === 403) return { isUnsent: true, isSignedOut: true, message: SIGNED_OUT };
    if (response.status >= 400 && response.status < 500) return { isUnsent: true, message: `Hark refused that (${response.status}), and saved nothing.` };
    return await response.json();
  } catch {
    return { isUnsent: true, isInDoubt: true, message: UNANSWERED };
  }
}

// Return the page that the form leads to, or else why it was not saved.
export async function postForPage(address, body) {
  body.set("csrfmiddlewaretoken", csrfToken());
  try {
    const response = await fetch(address, { method: "POST", body });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!page.body.dataset.user || response.status === 403) return { message: SIGNED_OUT };
    if (response.ok) return { page };
    return { message: page.querySelector("[role=alert]")?.textContent ?? `Hark refused that (${response.status}), and saved nothing.` };
  } catch {
    return { message: UNANSWERED };
  }
}
