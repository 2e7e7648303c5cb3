// Web Audio plays a stretch to the sample; an <audio> element would overshoot a phone of 60 ms.

import { call } from "./api.js";

let context, playing;
const buffers = new Map();

export function load(path) {
  if (!buffers.has(path)) {
    const decoding = call("GET", path).then(async (response) =>
      new OfflineAudioContext(1, 1, 48000).decodeAudioData(await response.arrayBuffer()),
    );
    decoding.catch(() => forget(path));
    buffers.set(path, decoding);
  }
  return buffers.get(path);
}

export function forget(path) {
  buffers.delete(path);
}

/** `onTime` gets the position in seconds at each frame, until the sound ends or another begins. */
export async function play(path, start = 0, end = undefined, onTime = () => {}) {
  context ??= new AudioContext();
  const [buffer] = await Promise.all([load(path), context.resume()]);
  end ??= buffer.duration;
  playing?.stop();
  const source = (playing = new AudioBufferSourceNode(context, { buffer }));
  const began = context.currentTime;
  source.connect(context.destination);
  source.start(began, start, end - start);
  (function follow() {
    const time = Math.min(start + context.currentTime - began, end);
    onTime(time);
    if (playing === source && time < end) requestAnimationFrame(follow);
  })();
}
