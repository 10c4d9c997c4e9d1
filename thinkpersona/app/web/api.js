// Talking to the server.

export const persona = (name) => `/api/personas/${encodeURIComponent(name)}`;
export const upload = (draft) => `/api/uploads/${encodeURIComponent(draft)}`;
export const query = (values) => `?${new URLSearchParams(values)}`;

async function send(method, path, body, signal) {
  const plain = body !== undefined && !(body instanceof Blob);
  let response;
  try {
    response = await fetch(path, {
      method,
      signal,
      body: plain ? JSON.stringify(body) : body,
      headers: plain ? { "content-type": "application/json" } : {},
    });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Error("ThinkPersona isn't answering. Start it again from the desktop’s menu, or with: thinkpersona serve");
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new Error(inPlainWords(refusal?.error.message ?? "Something went wrong. Try again."));
}

// The server's messages are shared with the command line.
export const inPlainWords = (message) =>
  message.replace("Give --speaker one of", "Choose one of").replace(/--speaker(?: NAME)?/g, "the narrator’s name");

export const call = async (method, path, body) => (await send(method, path, body)).json();
export const get = (path) => call("GET", path);
export const file = async (path) => (await send("GET", path)).blob();

export async function* lines(path, body, signal) {
  const response = await send("POST", path, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let held = "", piece; !(piece = await reader.read()).done; ) {
    const whole = (held + piece.value).split("\n");
    held = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}
