// A client of /v1/listen. All that the server sends is set as text, and never as markup.
const $ = (id) => document.getElementById(id);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const say = (id, text) => Object.assign($(id), { textContent: text, hidden: !text });
const send = (message) => socket?.readyState === WebSocket.OPEN && socket.send(message);
const meaning = ({ name, slots }) =>
  [name, ...Object.entries(slots).map(([slot, value]) => `${slot}: ${value}`)].join(" · ");
let context, socket, stop, lapse, key = "";

// The page's own parameters, such as ?language=de or ?wake=hey+bruno, go on to the server.
async function describe() {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(`v1/grammar${location.search}`, { headers });
  const { error, model, language, samples } = await response.json();
  $("login").hidden = response.status !== 401;
  if (response.status === 401) return say("problem", key && "That is not the server's key.");
  if (error) throw error;
  say("about", ["edge-spec", `Whisper ${model}`, language].filter(Boolean).join(" · "));
  for (const [intent, sentences] of Object.entries(samples))
    $("samples").append(element("dt", intent), ...sentences.map((text) => element("dd", text)));
  $("help").hidden = !$("samples").children.length;
  $("controls").hidden = false;
}

async function connect() {
  const url = new URL(`v1/listen${location.search}`, location.href.replace("http", "ws"));
  url.searchParams.set("sample_rate", context.sampleRate);
  url.searchParams.set("partials", true);
  // A WebSocket takes no headers, so the key goes as a subprotocol, in base64url.
  const encoded = btoa(key).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  socket = new WebSocket(url, key ? ["edge-spec", `key.${encoded}`] : []);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    if (stop && $("problem").hidden) say("problem", "The connection to the server was lost.");
    stop?.();
    say("question", "");
  };
  await new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onerror = () => reject(new Error("The server is away, full, or refuses this page."));
  });
}

function receive(result) {
  if (result.error?.code === "idle_timeout") return; // the next sound connects again
  if (result.error) return say("problem", result.error.message);
  const isPartial = result.final === false;
  $("partial").textContent = !isPartial ? "" : result.woke ? `Awake: ${result.woke}` : result.text;
  $("expected").textContent = result.expected ? meaning(result.expected) : "";
  if (!result.final) return;
  show(result);
  if (result.verdict_reason !== "after_doubtful_command") ask(result);
}

function ask({ verdict, missing, alternatives, end }) {
  const question = missing.length ? `Say the value for ${missing.join(" or ")}.`
    : verdict === "confirm" ? `Did you say “${alternatives[0].text}”? Say yes or no.` : "";
  say("question", question);
  if (question) send(JSON.stringify({ type: "answering", end }));
  clearTimeout(lapse);
  lapse = setTimeout(() => say("question", ""), location.search.includes("wake=") ? 5000 : 15000);
}

function show({ verdict, text, intent, explanation, alternatives, latency_ms, stats }) {
  const card = $("result").content.firstElementChild.cloneNode(true);
  const time = `after ${Math.round(latency_ms)} ms · ${Math.round(stats.total_ms)} ms of work`;
  const fields = { verdict, time, text, intent: intent && meaning(intent), explanation };
  for (const [name, value] of Object.entries(fields)) card.querySelector(`.${name}`).textContent = value;
  for (const each of alternatives.slice(0, 3)) {
    const row = card.querySelector(".alternatives").appendChild(element("li", each.text));
    row.append(element("span", `${(100 * each.probability).toFixed(1)}%`));
  }
  card.dataset.verdict = verdict;
  $("results").prepend(card);
  $("results").children[50]?.remove();
}

// `open` gives an audio node, and a function that releases it.
async function listen(open) {
  if (!isSecureContext) throw new Error("A browser gives audio only to localhost or HTTPS.");
  if (!context) await (context = new AudioContext()).audioWorklet.addModule("capture.js");
  if (socket?.readyState !== WebSocket.OPEN) await connect();
  const [source, release] = await open();
  const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
  const capture = source.connect(new AudioWorkletNode(context, "capture", mono));
  capture.port.onmessage = ({ data }) => {
    send(data);
    $("level").value = 20 * Math.log10(Math.hypot(...data) / Math.sqrt(data.length) / 32768 + 1e-9);
  };
  stop = () => {
    stop = capture.port.onmessage = source.onended = null;
    source.disconnect();
    release();
    send(JSON.stringify({ type: "flush" }));
    showListening(false);
  };
  source.onended = stop;
  showListening(true);
  if (socket.readyState !== WebSocket.OPEN) socket.onclose(); // while the browser asked for permission
}

function showListening(isOn) {
  $("microphone").hidden = $("choose").hidden = isOn;
  $("stop").hidden = !isOn;
  $("level").value = -60;
}

async function microphone() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: { noiseSuppression: false } });
  return [context.createMediaStreamSource(stream), () => stream.getTracks()[0].stop()];
}

async function recording(file) {
  const buffer = await context.decodeAudioData(await file.arrayBuffer());
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(context.destination);
  source.start(context.currentTime + 0.1); // once the capture is connected
  return [source, () => source.stop()];
}

async function attempt(action) {
  say("problem", "");
  $("controls").inert = true; // a second click would send the audio twice
  await action().catch((error) => say("problem", error.message));
  $("controls").inert = false;
}

$("microphone").onclick = () => attempt(() => listen(microphone));
$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target, target: { files: [file] } }) => {
  attempt(() => listen(() => recording(file)));
  target.value = ""; // so that the same file can be chosen again
};
$("stop").onclick = () => stop?.();
$("login").onsubmit = (event) => {
  event.preventDefault();
  key = String.fromCharCode(...new TextEncoder().encode($("key").value.trim())); // as bytes
  attempt(describe);
};
attempt(describe);
