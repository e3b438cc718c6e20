// Talks to the server. The token leaves the address bar at once, and is kept in this origin's
// storage, which no other port can read.

const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", `/${location.hash}`);
}

async function request(path, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("This page has lost its server. Run `syncd ui` for a fresh link.");
  });
  const body = await response.json().catch(() => ({ error: `The server answered: ${response.statusText}.` }));
  if (!response.ok) throw Object.assign(new Error(body.error), { secret: body.secret });
  return body;
}

export const read = (name, query = {}) => request(`${name}?${new URLSearchParams(query)}`);

export async function change(name, args) {
  try {
    return await request(name, { method: "POST", body: JSON.stringify(args) });
  } finally {
    dispatchEvent(new Event("changed"));
  }
}
