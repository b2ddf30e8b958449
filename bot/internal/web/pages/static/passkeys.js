// Has a passkey sign a form, or makes a new passkey, before the form is sent.
// Every other form is sent as it is, once.

const bytes = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const text = (buffer) =>
  btoa(String.fromCharCode(...new Uint8Array(buffer))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

// ask returns the server's options for the browser, or null if it wants no signature.
async function ask(url, fields) {
  const reply = await fetch(url, { method: "POST", headers: { Accept: "application/json" }, body: new URLSearchParams(fields) });
  if (reply.status === 204) return null;
  const { message, publicKey } = await reply.json();
  if (!reply.ok) throw new Error(message);
  publicKey.challenge = bytes(publicKey.challenge);
  for (const named of [publicKey.user, publicKey.allowCredentials, publicKey.excludeCredentials].flat()) {
    if (named) named.id = bytes(named.id);
  }
  return { publicKey };
}

function answer({ id, rawId, type, response }) {
  const parts = { transports: response.getTransports?.() };
  for (const name of ["clientDataJSON", "attestationObject", "authenticatorData", "signature", "userHandle"]) {
    if (response[name]) parts[name] = text(response[name]);
  }
  return JSON.stringify({ id, rawId: text(rawId), type, response: parts });
}

async function sign(url, fields) {
  const options = await ask(`${url}/challenge`, fields);
  if (options) fields.set("assertion", answer(await navigator.credentials.get(options)));
}

// signEach has each gate of a group that takes a passkey signed by itself, in the order in which the server checks them.
async function signEach(url, fields, button) {
  if (button.dataset.signEach === "this too") await sign(url, fields);
  for (const box of button.form.elements) {
    if (!box.dataset.signAt || !fields.getAll("with").includes(box.value)) continue;
    const [id, digest] = box.value.split(":");
    const its = new URLSearchParams({ csrf: fields.get("csrf"), action: button.value, digest });
    await sign(box.dataset.signAt, its);
    if (its.has("assertion")) fields.set(`assertion-${id}`, its.get("assertion"));
  }
}

async function enrol(url, fields) {
  if (!fields.has("invite")) await sign(url, fields);
  fields.set("credential", answer(await navigator.credentials.create(await ask(`${url}/options`, fields))));
}

// send posts exactly the fields that were signed, whatever was ticked meanwhile.
function send(url, fields) {
  const form = Object.assign(document.createElement("form"), { method: "post", action: url, hidden: true });
  for (const [name, value] of fields) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  document.body.appendChild(form).submit();
}

function ceremonyOf(form, button) {
  if (button?.hasAttribute("formaction")) return null; // it only borrows the form's fields
  if (button?.dataset.signEach) return signEach;
  return "sign" in form.dataset ? sign : "enrol" in form.dataset ? enrol : null;
}

const causes = {
  NotAllowedError: "The passkey was cancelled, or none was found. Nothing was changed.",
  InvalidStateError: "This device holds one of your passkeys already. Use another.",
};

let busy = false;
addEventListener("pageshow", () => (busy = false));

addEventListener("submit", async (event) => {
  const form = event.target;
  if ((event.submitter?.formMethod || form.method) !== "post") return;
  if (busy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  busy = true;
  const ceremony = ceremonyOf(form, event.submitter);
  if (!ceremony) return void setTimeout(() => (busy = false), 10_000); // in case the person stops the page
  event.preventDefault();
  const url = form.getAttribute("action");
  const fields = new FormData(form, event.submitter);
  const trouble = form.querySelector("[role=alert]");
  trouble.hidden = true;
  try {
    await ceremony(url, fields, event.submitter);
    send(url, fields);
  } catch (error) {
    trouble.textContent = causes[error.name] ?? error.message;
    trouble.hidden = busy = false;
  }
});
